// SPDX-License-Identifier: GPL-2.0
@@
identifier prev;
@@
 __perf_event_task_sched_in(struct task_struct *prev, ...)
 {
 	...
+
+	if (atomic_read(&nr_switch_events))
+		perf_switch_records(prev, false);
 }
