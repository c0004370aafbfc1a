// SPDX-License-Identifier: GPL-2.0
/*
 * Context switches, from ARM's thread notifier. A thread's stack does not change while it waits, so
 * it is sampled when the wait ends, or when the recorder asks.
 */
#include <linux/cpu.h>
#include <linux/notifier.h>
#include <asm/thread_notify.h>

#include "hooks/hook.h"
#include "hooks/switch.h"
#include "hooks/task.h"
#include "hooks/timer.h"
#include "sample.h"
#include "waited_file.h"

static void switch_out(struct session *session, struct task_struct *task)
{
	if (session->wait_starts)
		session->wait_starts[task->pid] = local_clock();
	if (is_runnable(task))
		armstack_add_record(session, ARMSTACK_SWITCH_OUT, task, ARMSTACK_RUNNABLE, 0);
	else if (!armstack_block_on_file(session))
		armstack_add_record(session, ARMSTACK_SWITCH_OUT, task, 0, 0);
}

static void switch_in(struct session *session, struct task_struct *task)
{
	struct sighting seen;

	begin_sighting(&seen, ARMSTACK_WAIT, task, user_mm_of(task));
	seen.flags = ARMSTACK_RESUMED | (has_just_left(session, task) ? ARMSTACK_SHORT : 0);
	if (has_never_run(task) || !armstack_add_sample(session, &seen))
		armstack_add_record(session, ARMSTACK_SWITCH_IN, task, 0, 0);
}

/* The previous task is still the current one. */
static void on_switch(struct task_struct *next)
{
	struct session *session;
	unsigned long flags;
	unsigned int i;

	if (has_never_run(next) && next->pid)
		armstack_task_starts(next);
	if (!armstack_enter(&flags))
		return;
	for_each_session(session, i) {
		armstack_clock_follow(session, next);
		if (!wants(session, ARMSTACK_WAIT))
			continue;
		if (records(session, current))
			switch_out(session, current);
		if (records(session, next))
			switch_in(session, next);
		if (cpu_online(raw_smp_processor_id()))
			armstack_call_recorder(session);
	}
	armstack_leave(flags);
}

static int on_thread(struct notifier_block *block, unsigned long what, void *thread)
{
	if (what == THREAD_NOTIFY_SWITCH)
		on_switch(task_of_thread(thread));
	else if (what == THREAD_NOTIFY_COPY)
		armstack_task_copied(thread);
	else if (what == THREAD_NOTIFY_FLUSH)
		armstack_task_flushed();
	/* It is also called for the child of a fork that has failed. */
	else if (what == THREAD_NOTIFY_EXIT && thread == current_thread_info())
		armstack_task_exits();
	return NOTIFY_DONE;
}

static void set_notifier(bool installed)
{
	static struct notifier_block notifier = { .notifier_call = on_thread };

	if (installed)
		thread_register_notifier(&notifier);
	else
		thread_unregister_notifier(&notifier);
}

struct hook armstack_thread_hook = { .what = "context switches", .set = set_notifier };

static unsigned long switches_of(struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

/* Another CPU may run the task meanwhile. What was read is then nonsense, and is dropped. */
static void look(struct session *session, struct sighting *seen)
{
	struct task_struct *task = seen->task;
	unsigned long switches = switches_of(task);
	struct armstack_record *record;

	smp_rmb(); /* the count, then the state that it stands for */
	if (is_on_cpu(task) || !switches || task->exit_state || user_mm_of(task) != seen->mm)
		return;
	smp_rmb(); /* it has left the CPU, then its registers */
	seen->flags = is_runnable(task) ? ARMSTACK_RUNNABLE : 0;
	record = armstack_begin_sample(session, seen);
	smp_rmb(); /* its stacks, then whether it has run */
	if (!record || is_on_cpu(task))
		return;
	smp_rmb(); /* a task is counted before it leaves the CPU */
	if (switches_of(task) == switches)
		armstack_finish_record(session, record, record->size);
}

int armstack_look_at(struct session *session, pid_t tid)
{
	struct sighting seen = { .type = ARMSTACK_WAIT };
	unsigned long flags;

	seen.task = armstack_get_task(tid);
	if (!seen.task)
		return -ESRCH;
	seen.mm = get_task_mm(seen.task);
	rcu_read_lock();
	if (armstack_enter(&flags)) {
		if (wants(session, ARMSTACK_WAIT) && records(session, seen.task))
			look(session, &seen);
		armstack_leave(flags);
	}
	rcu_read_unlock();
	if (seen.mm)
		mmput(seen.mm);
	put_task_struct(seen.task);
	return 0;
}
