/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own unwinder. */
#ifndef ARMSTACK_COMPAT_FRAMES_H
#define ARMSTACK_COMPAT_FRAMES_H

#include <linux/module.h>
#include <linux/ptrace.h>
#include <asm/stacktrace.h>
#include <asm/unwind.h>

#include "tasks.h"

#ifdef CONFIG_THUMB2_KERNEL
#define FRAME_REGISTER(r7, r11) (r7)
#define CODE_POINTER(address) ((void *)((unsigned long)(address) | 1))
#else
#define FRAME_REGISTER(r7, r11) (r11)
#define CODE_POINTER(address) ((void *)(address))
#endif

static inline void begin_frame(struct stackframe *frame, struct task_struct *task)
{
	memset(frame, 0, sizeof(*frame));
#ifdef HAVE_FRAME_TASK
	frame->tsk = task;
#endif
}

/* Where it has no table, the unwinder writes to the log. Binary-only drivers often have none. */
static inline bool can_unwind_in(struct module *module, unsigned long pc)
{
#if defined(CONFIG_ARM_UNWIND) && defined(HAVE_MODULE_UNWIND_LIST)
	struct unwind_table *table;

	list_for_each_entry(table, &module->arch.unwind_list, mod_list)
		if (pc >= table->begin_addr && pc < table->end_addr)
			return true;
	return false;
#elif defined(CONFIG_ARM_UNWIND)
	int i;

	for (i = 0; i < ARRAY_SIZE(module->arch.unwind); i++) {
		const struct unwind_table *table = module->arch.unwind[i];

		if (table && pc >= table->begin_addr && pc < table->end_addr)
			return true;
	}
	return false;
#else
	return true;
#endif
}

static __always_inline void fetch_own_place(unsigned long *pc, unsigned long *sp, unsigned long *fp)
{
	asm volatile("mov %0, pc\n\tmov %1, sp" : "=r"(*pc), "=r"(*sp));
	*fp = (unsigned long)__builtin_frame_address(0);
}

/*
 * The registers that a sample is unwound from. For a tracepoint, old kernels leave them zero, and
 * newer ones pair one frame's PC with another's SP, which unwind tables cannot start from.
 */
static __always_inline void fetch_own_regs(struct pt_regs *regs)
{
	memset(regs, 0, sizeof(*regs));
	fetch_own_place((unsigned long *)&regs->ARM_pc, (unsigned long *)&regs->ARM_sp,
			(unsigned long *)&regs->ARM_fp);
	regs->ARM_r7 = regs->ARM_fp;
	regs->ARM_cpsr = SVC_MODE;
}

#endif
