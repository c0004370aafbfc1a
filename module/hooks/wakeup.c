// SPDX-License-Identifier: GPL-2.0
/*
 * Wake-ups and new tasks, from two methods of each scheduling class. enqueue_task() sees them all,
 * but on SMP it may run on the woken thread's CPU. select_task_rq() runs in the waker, though
 * new kernels skip it for a thread that is tied to one CPU. There a tracepoint serves, if it exists.
 */
#include <linux/hardirq.h>

#include "compat/waking.h"
#include "hooks/hook.h"
#include "hooks/task.h"
#include "sample.h"
#include "symbols.h"

#define IS_WAKEUP 1 /* enqueue_task()'s ENQUEUE_WAKEUP, which is private */

/* Their arguments differ, and vendors add more. Passing on too many does no harm. */
typedef long method_t(long, long, long, long, long, long);

struct policy {
	const char *name;
	method_t *on_enqueue, *on_select;
	method_t *enqueue, *select;
};

/* The threads whose coming enqueue_task() has been told of already. */
static DECLARE_BITMAP(selected, PID_MAX_LIMIT);
static bool by_tracepoint;

static void tell_wakeup(const struct task_struct *woken)
{
	bool interrupt = in_irq() || in_serving_softirq();
	struct session *session;
	unsigned long flags;
	unsigned int i;

	if (!anyone_wants(ARMSTACK_WAKEUP) || !armstack_enter(&flags))
		return;
	for_each_session(session, i) {
		struct sighting seen;

		if (!wants(session, ARMSTACK_WAKEUP) || !records(session, woken))
			continue;
		begin_sighting(&seen, ARMSTACK_WAKEUP, current, NULL);
		seen.value = woken->pid;
		if (interrupt)
			seen.flags = ARMSTACK_IN_INTERRUPT;
		else if (!records(session, current))
			seen.flags = ARMSTACK_OUTSIDER;
		else
			seen.mm = user_mm_of(current);
		if (seen.mm && has_just_left(session, woken))
			seen.flags = ARMSTACK_SHORT;
		armstack_add_sample(session, &seen);
	}
	armstack_leave(flags);
}

static void on_waking(void *data, struct task_struct *task)
{
	tell_wakeup(task);
}

static void before_select(struct task_struct *task)
{
	if (by_tracepoint || state_of(task) != TASK_WAKING)
		return;
	set_bit(task->pid, selected);
	tell_wakeup(task);
}

static void before_enqueue(struct task_struct *task, int flags)
{
	if (!(flags & IS_WAKEUP))
		armstack_task_queued(task);
	else if (!by_tracepoint && !test_and_clear_bit(task->pid, selected))
		tell_wakeup(task);
}

static method_t enqueue_fair, select_fair, enqueue_rt, select_rt, enqueue_dl, select_dl;

/* Only the first is sure to be there. */
static struct policy classes[] = {
	{ "fair", enqueue_fair, select_fair },
	{ "rt", enqueue_rt, select_rt },
	{ "dl", enqueue_dl, select_dl },
};

#define DEFINE_METHODS(name, index)                                                       \
	static long enqueue_##name(long queue, long task, long c, long d, long e, long f) \
	{                                                                                 \
		before_enqueue((struct task_struct *)task, c);                            \
		return classes[index].enqueue(queue, task, c, d, e, f);                   \
	}                                                                                 \
	static long select_##name(long task, long b, long c, long d, long e, long f)      \
	{                                                                                 \
		before_select((struct task_struct *)task);                                \
		return classes[index].select(task, b, c, d, e, f);                        \
	}

DEFINE_METHODS(fair, 0)
DEFINE_METHODS(rt, 1)
DEFINE_METHODS(dl, 2)

static void *method_named(const char *method, const struct policy *policy)
{
	char name[32];

	snprintf(name, sizeof(name), "%s_%s", method, policy->name);
	return armstack_find_function(name);
}

/* The table of the kernel's symbols has these addresses too, in ascending order. */
static bool is_ascending(void **word, int count)
{
	while (--count)
		if (word[count - 1] > word[count])
			return false;
	return true;
}

/* Every class has enqueue_task(), dequeue_task() and yield_task() in a row. NULL unless one does. */
static void **find_enqueue_slot(const struct policy *policy)
{
	void *dequeue = method_named("dequeue_task", policy), **word = NULL, **found = NULL;
	void *yield = method_named("yield_task", policy);

	while (dequeue && yield && (word = armstack_search_image(word, dequeue))) {
		if (word[1] != yield || is_ascending(word - 2, 8))
			continue;
		if (found)
			return NULL;
		found = word - 1;
	}
	return found;
}

static bool add_class(struct hook *hook, struct policy *policy)
{
	void **slot = find_enqueue_slot(policy);
	int i;

	if (!slot || !armstack_add_slot(hook, slot, policy->enqueue, policy->on_enqueue))
		return false;
	/* Without SMP there is none. */
	policy->select = method_named("select_task_rq", policy);
	if (!policy->select)
		return nr_cpu_ids == 1;
	for (i = 0; i < IMAGE_MARGIN; i++)
		if (slot[i] == policy->select)
			return armstack_add_slot(hook, &slot[i], policy->select, policy->on_select);
	return false;
}

static const char *find_classes(struct hook *hook)
{
	struct policy *policy;

	for (policy = classes; policy < classes + ARRAY_SIZE(classes); policy++) {
		policy->enqueue = method_named("enqueue_task", policy);
		if (policy->enqueue ? !add_class(hook, policy) : policy == classes)
			return "a scheduling class";
	}
	return NULL;
}

static void set_tracepoint(bool installed)
{
	bitmap_zero(selected, PID_MAX_LIMIT);
	if (installed || by_tracepoint)
		by_tracepoint = probe_waking(on_waking, installed);
}

struct hook armstack_wakeup_hook = {
	.what = "wake-ups",
	.find = find_classes,
	.set = set_tracepoint,
};
