// SPDX-License-Identifier: GPL-2.0
@@
identifier header, event;
@@
 perf_prepare_sample(struct perf_event_header *header, ..., struct perf_event *event, ...)
 {
 	...
+
+	perf_prepare_user_regs(header, event);
 }
