// SPDX-License-Identifier: GPL-2.0
@@
identifier handle, event;
@@
 perf_output_sample(struct perf_output_handle *handle, ..., struct perf_event *event)
 {
 	...
+
+	perf_output_user_regs(handle, event);
 }
