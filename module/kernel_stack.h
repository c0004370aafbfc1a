/* SPDX-License-Identifier: GPL-2.0 */
/* A task's kernel frames, less the module's own. Each function returns how many it stored. */
#ifndef ARMSTACK_KERNEL_STACK_H
#define ARMSTACK_KERNEL_STACK_H

#include "compat/frames.h"

unsigned int armstack_frames_from(u32 *frames, unsigned int max, const struct pt_regs *regs);
unsigned int armstack_frames_from_here(u32 *frames, unsigned int max);
unsigned int armstack_frames_of_waiting(u32 *frames, unsigned int max, struct task_struct *task);

#endif
