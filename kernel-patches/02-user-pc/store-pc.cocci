// SPDX-License-Identifier: GPL-2.0
@@
identifier entry, regs, tail;
type T;
@@
 perf_callchain_user(struct perf_callchain_entry *entry, struct pt_regs *regs)
 {
 	<...
+	perf_callchain_store(entry, regs->ARM_pc);
 	tail = (T)regs->ARM_fp - 1;
 	...>
 }
