// SPDX-License-Identifier: GPL-2.0
@@
@@
-	perf_callchain_user
+	perf_callchain_user_ds
 		(...);
