/* SPDX-License-Identifier: GPL-2.0 */
/* Tasks, and the headers that have moved out of sched.h. */
#ifndef ARMSTACK_COMPAT_TASKS_H
#define ARMSTACK_COMPAT_TASKS_H

#include <linux/sched.h>

#ifdef HAVE_SCHED_FOLDER
#include <linux/sched/clock.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#endif

#ifndef READ_ONCE
#define READ_ONCE(x) ACCESS_ONCE(x)
#endif

#ifndef WRITE_ONCE
#define WRITE_ONCE(x, value) (ACCESS_ONCE(x) = (value))
#endif

#ifdef HAVE_PASSED

static inline struct task_struct *task_of_thread(struct thread_info *thread)
{
#ifdef HAVE_THREAD_INFO_TASK
	return thread->task;
#else
	return container_of(thread, struct task_struct, thread_info);
#endif
}

static inline long state_of(const struct task_struct *task)
{
#ifdef HAVE_TASK_PLAIN_STATE
	return task->state;
#else
	return task->__state;
#endif
}

/* A task that is preempted on its way to sleep has left TASK_RUNNING, but not its queue. */
static inline bool is_runnable(const struct task_struct *task)
{
#ifdef HAVE_TASK_ON_RQ
	return task->on_rq;
#else
	return state_of(task) == TASK_RUNNING;
#endif
}

static inline bool is_on_cpu(struct task_struct *task)
{
#ifdef CONFIG_SMP
	return READ_ONCE(task->on_cpu);
#else
	return task == current;
#endif
}

/* The field is one word, or an array of two. */
static inline unsigned long tls_of(struct task_struct *task)
{
	return *(unsigned long *)&task_thread_info(task)->tp_value;
}

#endif
#endif
