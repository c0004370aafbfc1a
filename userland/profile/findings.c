// SPDX-License-Identifier: GPL-2.0
#include "profile/findings.h"

/* The summary passes over waits that repeat another, so it needs more than it shows. */
#define LEAST_WAITS 30
#define LEAST_INVERSION NSEC_PER_MSEC

struct reading {
	struct findings *findings;
	const struct listener *listener;
	bool has_waits;
};

static void add_party(struct table *parties, const struct thread *thread, const struct stack *stack,
		      uint64_t time)
{
	struct party *party =
		table_get(parties, thread ? thread->id : UINT64_MAX, 0, sizeof(*party));

	party->thread = thread;
	party->time += time;
	party->count++;
	if (time < party->longest)
		return;
	party->longest = time;
	party->stack = stack;
}

static bool is_inversion(const struct interval *wait)
{
	return wait->awaits == PERFDATA_AWAITS_MUTEX && culprit_of(wait) && wait->priority &&
	       wait->priority < wait->waker_priority &&
	       wait->ready - wait->start >= LEAST_INVERSION;
}

static void add_contention(struct findings *findings, const struct thread *thread,
			   const struct interval *wait)
{
	bool is_lock = wait->awaits <= PERFDATA_AWAITS_FILE_LOCK;
	bool is_idle = interval_is_idle(wait) && !findings->profile->filter.ranks_idle;
	uint64_t time = wait->ready - wait->start;
	const struct interval *worst;

	/* A lock on a file is both. No time is lost on the condition that a pool sleeps on. */
	for (int as_lock = 0; as_lock < 2; as_lock++) {
		struct contention *each;

		if (as_lock ? !is_lock || is_idle : wait->object->type == PERFDATA_OBJECT_FUTEX)
			continue;
		each = table_get(as_lock ? &findings->locks : &findings->files,
				 (uintptr_t)wait->object, is_idle, sizeof(*each));
		if (!each->count++)
			*each = (struct contention){ each->key,	   wait->object, thread->leader,
						     wait->awaits, is_idle,	 .count = 1 };
		each->time += time;
		add_party(&each->waiters, thread, wait->stack, time);
		if (culprit_of(wait))
			add_party(&each->releasers, culprit_of(wait),
				  wait->waker ? wait->waker->stack : NULL, time);
		worst = &each->inverted.interval;
		if (is_inversion(wait) && time > worst->ready - worst->start) {
			each->inverted_thread = thread;
			keep_wait(&each->inverted, wait);
		}
	}
}

static void add_wakeup(struct findings *findings, const struct thread *thread,
		       const struct interval *wait)
{
	struct wakeups *wakeups = table_get(&findings->wakeups, thread->id, 0, sizeof(*wakeups));

	wakeups->thread = thread;
	wakeups->count++;
	if (wait->waker)
		add_party(&wakeups->wakers, wait->waker->thread, wait->waker->stack, 1);
}

static void add_interval(void *context, struct thread *thread, const struct interval *interval)
{
	const struct reading *reading = context;
	struct findings *findings = reading->findings;

	if (!reading->has_waits || interval->state == STATE_RUNNING)
		return;
	holdups_offer(&findings->holdups, thread, interval);
	if (interval->flags & PERFDATA_STILL_WAITING)
		note_open_wait(findings, thread, interval);
	if (!thread->selected || interval->state == PERFDATA_WAIT_RUNNABLE)
		return;
	if (interval->object && interval->awaits != PERFDATA_AWAITS_JOIN)
		add_contention(findings, thread, interval);
	if (!(interval->flags & PERFDATA_STILL_WAITING) && interval->ready < findings->profile->to)
		add_wakeup(findings, thread, interval);
}

/* Time in the kernel counts for the function that called it. The idle task has no such function. */
static void add_sample(void *context, struct event *event, const struct sample *sample)
{
	const struct reading *reading = context;
	struct findings *findings = reading->findings;
	const struct stack *stack = sample->stack;
	const char *name;

	if (reading->listener->sample)
		reading->listener->sample(reading->listener->context, event, sample);
	if (event != findings->clock || !stack || !sample->thread->tid)
		return;
	while (stack && (stack->frame->kind == FRAME_KERNEL || stack->frame->kind == FRAME_TAG))
		stack = stack->caller;
	name = (stack ?: sample->stack)->frame->function;
	tally_add(&findings->cpu, (uintptr_t)name, 0, sample->weight)->name = name;
	findings->cpu_time += sample->weight;
}

static void add_marker(void *context, struct thread *thread, const struct marker *marker)
{
	const struct listener *listener = ((const struct reading *)context)->listener;

	if (listener->marker)
		listener->marker(listener->context, thread, marker);
}

static int compare_parties(const void *left, const void *right)
{
	const struct party *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->time, a->time) ?: compare_numbers(a->key.first, b->key.first);
}

static void sort_parties(struct table *parties)
{
	sort(parties->entries, parties->count, sizeof(void *), compare_parties);
}

static int compare_contentions(const void *left, const void *right)
{
	const struct contention *a = *(void *const *)left, *b = *(void *const *)right;
	int order = compare_numbers(a->is_idle, b->is_idle);

	order = order ?: compare_numbers(b->time, a->time);
	order = order ?: strcmp(a->object->name, b->object->name);
	return order ?: compare_numbers(a->process->id, b->process->id);
}

static void sort_contentions(struct table *table)
{
	sort(table->entries, table->count, sizeof(void *), compare_contentions);
	for (size_t i = 0; i < table->count; i++) {
		struct contention *each = table->entries[i];

		sort_parties(&each->waiters);
		sort_parties(&each->releasers);
	}
}

static int compare_wakeups(const void *left, const void *right)
{
	const struct wakeups *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->count, a->count) ?: compare_numbers(a->thread->id, b->thread->id);
}

void find(struct findings *findings, struct profile *profile, size_t nr_waits,
	  const struct listener *listener)
{
	struct reading reading = { findings, listener, false };

	*findings =
		(struct findings){ profile, .holdups = holdups_new(max_u64(nr_waits, LEAST_WAITS),
								   profile->filter.ranks_idle) };
	for (const struct event *event = profile->events;
	     event < profile->events + profile->nr_events; event++) {
		reading.has_waits |= event->selected && event->kind == EVENT_WAITS;
		if (event->selected && event->kind == EVENT_CLOCK && !findings->clock)
			findings->clock = event;
	}
	profile_load(profile, &(struct listener){ add_sample, add_interval, add_marker, &reading });
	holdups_follow(&findings->holdups, profile);
	find_deadlocks(findings);
	sort_contentions(&findings->locks);
	sort_contentions(&findings->files);
	sort(findings->wakeups.entries, findings->wakeups.count, sizeof(void *), compare_wakeups);
	for (size_t i = 0; i < findings->wakeups.count; i++)
		sort_parties(&((struct wakeups *)findings->wakeups.entries[i])->wakers);
	tally_sort(&findings->cpu);
}
