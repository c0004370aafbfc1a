/* SPDX-License-Identifier: GPL-2.0 */
/* Forks, names and exits. */
#ifndef ARMSTACK_HOOKS_TASK_H
#define ARMSTACK_HOOKS_TASK_H

#include "session.h"

static inline bool has_never_run(const struct task_struct *task)
{
	return !task->nvcsw && !task->nivcsw;
}

/* The steps of a new task, any of which may have come before the hooks. The first has no pid yet. */
void armstack_task_copied(struct thread_info *child);
void armstack_task_queued(struct task_struct *child);
void armstack_task_starts(struct task_struct *child);

/* The current task has dropped its old program. */
void armstack_task_flushed(void);
void armstack_task_exits(void);

/* These two are for use after armstack_enter(). Nothing tells of a new name, so it is looked for. */
void armstack_note_name(struct session *session, const struct task_struct *task);
void armstack_tell_exec(struct session *session);

/* Until its mappings have been told again, a process's samples count as lost. */
static inline void mark_stale(struct session *session, pid_t pid)
{
	armstack_rules_remap(&session->rules, pid, 0, ~0u);
	set_bit(pid, session->stale);
	set_bit(NEWS_STALE, &session->news);
}

/* With a reference for put_task_struct(), or NULL. */
struct task_struct *armstack_get_task(pid_t tid);

#endif
