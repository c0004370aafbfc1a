// SPDX-License-Identifier: GPL-2.0
@@
@@
 __perf_event_task_sched_in(...)
 {
 	...
+
+	if (atomic_read(&nr_switch_events))
+		perf_switch_records(__this_cpu_read(perf_switch_prev), false);
 }
