/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of hooks that C cannot express. */
#ifndef ARMSTACK_HOOKS_STUBS_H
#define ARMSTACK_HOOKS_STUBS_H

#include <linux/linkage.h>
#include <linux/ptrace.h>

/* Calls a system call with six arguments as the entry code does: the last two also in r4 and r5. */
asmlinkage unsigned long armstack_make_call(void *function, const unsigned long *args);

/*
 * The hook on do_translation_fault(). That function is also what brings the module's own pages into
 * an address space, so for a kernel address this goes straight there, and reads nothing but the
 * words beside its code. For a user address it goes to armstack_on_translation_fault().
 */
asmlinkage int armstack_translation_stub(unsigned long address, unsigned int fsr,
					 struct pt_regs *regs);
extern void *armstack_translation_original, *armstack_translation_limit;

asmlinkage int armstack_on_translation_fault(unsigned long address, unsigned int fsr,
					     struct pt_regs *regs);

#endif
