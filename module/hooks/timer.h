/* SPDX-License-Identifier: GPL-2.0 */
/* CPU time: a timer for each CPU and session. */
#ifndef ARMSTACK_HOOKS_TIMER_H
#define ARMSTACK_HOOKS_TIMER_H

#include "session.h"

void armstack_clocks_init(struct session *session);
void armstack_clocks_cancel(struct session *session);

/* After armstack_enter(): that task runs on this CPU, or is about to. */
void armstack_clock_follow(struct session *session, const struct task_struct *task);

#endif
