/* SPDX-License-Identifier: MIT */
/* The threads of this process, as /proc shows them. Signal-safe, for one caller at a time. */
#ifndef SAMPLER_TASKS_H
#define SAMPLER_TASKS_H

#include <sys/types.h>

#include "lib/basics.h"

void visit_tasks(void (*visit)(pid_t tid));
bool task_is_alive(pid_t tid);
bool task_blocks(pid_t tid, int signal);

#endif
