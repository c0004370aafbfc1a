// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>

#include "hooks/task.h"

/*
 * A task has no spare field. But a new one starts with a saved r8 that it never reads, so until it
 * runs, that can say how far its birth has been seen.
 */
#define BIRTH_COPIED 0x61726d01
#define BIRTH_TOLD 0x61726d02

static __u32 *birth_of(struct thread_info *thread)
{
	return &thread->cpu_context.r8;
}

struct task_struct *armstack_get_task(pid_t tid)
{
	struct task_struct *task;

	rcu_read_lock();
	task = get_pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	return task;
}

static u32 hash_name(const char *name)
{
	const u32 *words = (const u32 *)name;
	u32 hash = 1;
	int i;

	BUILD_BUG_ON(offsetof(struct task_struct, comm) % sizeof(*words));
	for (i = 0; i < TASK_COMM_LEN / sizeof(*words); i++)
		hash = (ror32(hash, 15) ^ words[i]) * 0x9e3779b1;
	return hash;
}

static void tell_name(struct session *session, enum armstack_type type,
		      const struct task_struct *task)
{
	struct armstack_name *name = armstack_begin_record(session, type, task, sizeof(*name));

	if (!name)
		return;
	memcpy(name->name, task->comm, sizeof(name->name));
	session->names[task->pid] = hash_name(name->name);
	name->name[sizeof(name->name) - 1] = '\0';
	armstack_finish_record(session, &name->record, sizeof(*name));
}

static void tell_if_renamed(struct session *session, const struct task_struct *task)
{
	if (session->names[task->pid] != hash_name(task->comm) && !task->in_execve)
		tell_name(session, ARMSTACK_NAME, task);
}

void armstack_note_name(struct session *session, const struct task_struct *task)
{
	if (!(task->flags & PF_EXITING))
		tell_if_renamed(session, task);
}

void armstack_tell_exec(struct session *session)
{
	tell_name(session, ARMSTACK_EXEC, current);
}

static void assign_bit_of(pid_t pid, unsigned long *bitmap, bool value)
{
	if (value)
		set_bit(pid, bitmap);
	else
		clear_bit(pid, bitmap);
}

/* If it is told late, the parent's mappings may no longer be those that the child has. */
static void tell_birth_to(struct session *session, struct task_struct *parent,
			  struct task_struct *child, bool late)
{
	bool thread = !thread_group_leader(child), told = false;

	if (!thread && !(session->asked.flags & ARMSTACK_ALL_PROCESSES))
		assign_bit_of(child->tgid, session->watched,
			      test_bit(parent->tgid, session->watched));
	if (!thread)
		assign_bit_of(child->tgid, session->java, test_bit(parent->tgid, session->java));
	if (!records(session, child))
		return;

	if (records(session, parent)) {
		armstack_note_name(session, parent);
		told = armstack_add_record(session, ARMSTACK_FORK, parent,
					   thread ? ARMSTACK_THREAD : 0, child->pid);
	}
	session->names[child->pid] = told && !late ? session->names[parent->pid] : 0;
	if (thread)
		return;
	if (!told || late || test_bit(parent->tgid, session->stale)) {
		mark_stale(session, child->tgid);
		return;
	}
	armstack_rules_fork(&session->rules, parent->tgid, child->tgid);
	clear_bit(child->tgid, session->stale);
}

static void tell_birth(struct task_struct *parent, struct task_struct *child, bool late)
{
	struct session *session;
	unsigned long flags;
	unsigned int i;

	if (!armstack_enter(&flags))
		return;
	for_each_session(session, i)
		tell_birth_to(session, parent, child, late);
	armstack_leave(flags);
	*birth_of(task_thread_info(child)) = BIRTH_TOLD;
}

void armstack_task_copied(struct thread_info *child)
{
	*birth_of(child) = BIRTH_COPIED;
}

/* The first time that a task is queued, its parent does it. */
void armstack_task_queued(struct task_struct *child)
{
	if (has_never_run(child) && *birth_of(task_thread_info(child)) == BIRTH_COPIED)
		tell_birth(current, child, false);
}

void armstack_task_starts(struct task_struct *child)
{
	__u32 *birth = birth_of(task_thread_info(child));

	if (*birth == BIRTH_COPIED)
		tell_birth(thread_group_leader(child) ? rcu_dereference_raw(child->real_parent) :
							child->group_leader,
			   child, true);
	*birth = 0;
}

void armstack_task_flushed(void)
{
	struct session *session;
	unsigned long flags;
	unsigned int i;

	if (!armstack_enter(&flags))
		return;
	for_each_session(session, i) {
		clear_bit(current->tgid, session->java);
		if (records(session, current))
			mark_stale(session, current->tgid);
	}
	armstack_leave(flags);
}

void armstack_task_exits(void)
{
	struct session *session;
	unsigned long flags;
	unsigned int i;

	if (!armstack_enter(&flags))
		return;
	for_each_session(session, i) {
		if (!records(session, current))
			continue;
		tell_if_renamed(session, current);
		armstack_add_record(session, ARMSTACK_EXIT, current, 0, 0);
		/* The recording may be meant to end with this process. */
		if (!(session->asked.flags & ARMSTACK_ALL_PROCESSES) &&
		    !atomic_read(&current->signal->live))
			armstack_hurry_recorder(session);
	}
	armstack_leave(flags);
}
