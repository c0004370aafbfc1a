/* SPDX-License-Identifier: GPL-2.0 */
/* A cache in front of the kernel's own unwinder, which searches and decodes a table at each step. */
#ifndef ARMSTACK_KERNEL_RULES_H
#define ARMSTACK_KERNEL_RULES_H

#include "compat/frames.h"

/* One step of the kernel's unwinder, to the caller. Returns false if there is none. */
bool armstack_step_slowly(struct stackframe *frame);

#ifdef CONFIG_ARM_UNWIND

int armstack_kernel_rules_init(void);
void armstack_kernel_rules_exit(void);

/* The same step, with interrupts off, from code that stays for as long as the module does. */
bool armstack_step_quickly(struct stackframe *frame);

/* Takes all the next steps that are of the usual kind, and adds their frames. Returns their end. */
u32 *armstack_walk_plain(struct stackframe *frame, u32 *frames, const u32 *end);

#else

/* Frame pointers need no cache. */
#define armstack_step_quickly armstack_step_slowly

static inline u32 *armstack_walk_plain(struct stackframe *frame, u32 *frames, const u32 *end)
{
	return frames;
}

static inline int armstack_kernel_rules_init(void)
{
	return 0;
}

static inline void armstack_kernel_rules_exit(void)
{
}

#endif
#endif
