// SPDX-License-Identifier: GPL-2.0
@@
expression data;
@@
 	data->callchain = perf_callchain(...);
+	if (data->callchain && event->attr.exclude_callchain_user)
+		perf_drop_user_callchain(data->callchain);
