// SPDX-License-Identifier: GPL-2.0
// A CPU-wide event needs the scheduler's hooks too. The static key's API
// differs between trees, so repeat the call that a task's event makes.
@@
expression event, key;
identifier toggle;
@@
 	if (event->attach_state & PERF_ATTACH_TASK)
 		toggle(key);
+	if (event->attr.context_switch) {
+		atomic_inc(&nr_switch_events);
+		toggle(key);
+	}
