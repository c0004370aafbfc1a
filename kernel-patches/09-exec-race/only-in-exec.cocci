// SPDX-License-Identifier: GPL-2.0
@@
identifier task;
expression ctx;
@@
 perf_event_comm(struct task_struct *task, ...)
 {
 	<...
-	perf_event_enable_on_exec(ctx);
+	if (task == current && task->in_execve)
+		perf_event_enable_on_exec(ctx);
 	...>
 }
