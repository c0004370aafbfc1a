/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ARMSTACK_HOOKS_SWITCH_H
#define ARMSTACK_HOOKS_SWITCH_H

#include "session.h"

/* Samples a wait that has not ended. Does nothing if the thread is running. */
int armstack_look_at(struct session *session, pid_t tid);

#endif
