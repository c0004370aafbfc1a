/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Some kernels hold perf's signals until the next tick, when the thread has left the place of a page
 * fault. A process that has mapped this device gets them as the fault ends. libarmstack uses it.
 */
#ifndef ARMSTACK_PROMPT_H
#define ARMSTACK_PROMPT_H

int armstack_prompt_init(void);
void armstack_prompt_exit(void);

/* At the end of a fault that began with interrupts on. It does nothing for other processes. */
void armstack_send_held_signals(void);

#endif
