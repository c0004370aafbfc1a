/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ARMSTACK_HOOKS_DRAIN_H
#define ARMSTACK_HOOKS_DRAIN_H

/* Once no slot leads into the module: waits until no task is in a hook, or about to enter one. */
void armstack_wait_for_tasks(void);

#endif
