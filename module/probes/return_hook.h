/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A return probe that unwinders can see through.
 *
 * A kretprobe moves the return address off the stack, which cuts the callchain of every sample
 * taken below it, and its handler runs in a trap that old unwinders cannot leave. This hook puts a
 * real frame, with unwind tables, between a function and its caller instead.
 */
#ifndef ARMSTACK_RETURN_HOOK_H
#define ARMSTACK_RETURN_HOOK_H

/* Where in armstack_return_hook the probed function returns to. */
#define RETURN_HOOK_OFFSET 4

#ifndef __ASSEMBLY__

#include <linux/linkage.h>
#include <linux/ptrace.h>

#include "compat/faults.h"

struct fault;

void armstack_return_hook(void);

/*
 * Called in the task's own context once the function has returned. It must turn interrupts off,
 * unknown to lockdep, and return the flags to restore.
 */
asmlinkage unsigned long armstack_hook_returned(vm_fault_t result, struct fault *fault);

/*
 * For the pre_handler of a breakpoint on a function's first instruction. The function must take no
 * arguments on the stack. The trap leaves 64 bytes free below the stack pointer (__und_svc), so
 * that there is room for this frame and the function's own first push.
 */
static inline void return_hook_insert(struct pt_regs *regs, struct fault *fault)
{
	unsigned long *frame = (unsigned long *)regs->ARM_sp - 2;

	frame[0] = (unsigned long)fault;
	frame[1] = regs->ARM_lr;
	regs->ARM_sp = (unsigned long)frame;
	regs->ARM_lr = (unsigned long)armstack_return_hook + RETURN_HOOK_OFFSET;
}

#endif
#endif
