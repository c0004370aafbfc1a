// SPDX-License-Identifier: GPL-2.0
#include "capture/ties.h"
#include "lib/heap/heap.h"

/* PID_MAX_LIMIT of a 32-bit kernel. */
#define NR_IDS 32768

struct thread {
	uint16_t cpu; /* that it is on, plus 1; or 0 */
	bool leaving; /* it has given the stack of its next wait */
	bool runnable; /* off its CPU, it needs no wake-up */
	bool unborn;
	/* How many of these are among the remaining tied records. */
	uint32_t ins, blocks, stacks, wakeups;
};

struct tied {
	enum record_type type;
	struct thread *thread, *other;
	pid_t watch;
	uint16_t cpu; /* plus 1 */
	bool is_copy; /* of the one before it, through another watch */
	bool set_aside; /* a wake-up that no longer holds up its queue */
	bool leaves; /* a switch in whose switch out is tied too */
};

struct queue {
	int number;
	uint16_t cpu; /* plus 1; or 0 while it has only wake-ups */
	size_t next, end; /* in the records */
};

struct ties {
	struct tied *records;
	struct queue *queues;
	size_t nr_records, nr_queues;
	size_t original; /* the last record that is no copy */
	struct thread threads[NR_IDS];
};

/* Of the queues' first records, the one with the lowest of these goes next. */
enum rank {
	RANK_COPY,
	RANK_TASK, /* a mapping or a fork, on which a sample may depend */
	RANK_SAMPLE,
	RANK_EXIT,
	RANK_SWITCH,
	/* These wait for a record that may never come first, as when others were lost. */
	RANK_EARLY_WAKEUP,
	RANK_EARLY_SWITCH,
	RANK_IMPOSSIBLE,
	RANK_SET_ASIDE,
};

struct ties *ties_new(void)
{
	return xcalloc(1, sizeof(struct ties));
}

static bool is_wakeup(enum record_type type)
{
	return type == RECORD_WAKEUP || type == RECORD_OUTSIDE_WAKEUP;
}

static bool is_switch_out(enum record_type type)
{
	return type == RECORD_BLOCKED || type == RECORD_PREEMPTED;
}

static struct tied describe(struct ties *ties, const struct record *record)
{
	struct tied tied = { RECORD_NONE, .thread = ties->threads, .other = ties->threads };
	enum record_type type = record->type;

	/* The idle task is on many CPUs at once, so it is kept on none. */
	if (type == RECORD_NONE || type == RECORD_LOST || type == RECORD_GAP ||
	    (!record->stamp.tid && !is_wakeup(type)))
		return tied;
	tied.type = type;
	tied.thread += record->stamp.tid % NR_IDS;
	if (is_wakeup(type) || type == RECORD_FORK)
		tied.other += (uint32_t)record->other.tid % NR_IDS;
	tied.watch = record->watch;
	tied.cpu = record->stamp.cpu + 1;
	return tied;
}

static void happen(const struct tied *tied)
{
	struct thread *thread = tied->thread;

	if (tied->type == RECORD_WAIT_STACK) {
		thread->leaving = true;
	} else if (tied->type == RECORD_SWITCHED_IN || is_switch_out(tied->type)) {
		thread->cpu = tied->type == RECORD_SWITCHED_IN ? tied->cpu : 0;
		thread->leaving = false;
		thread->runnable = tied->type == RECORD_PREEMPTED;
	} else if (tied->type == RECORD_FORK && tied->other != thread) {
		tied->other->cpu = 0;
		tied->other->unborn = false;
		tied->other->runnable = true;
	} else if (is_wakeup(tied->type)) {
		tied->other->runnable = true;
	}
}

void ties_note(struct ties *ties, const struct record *record)
{
	struct tied tied;

	if (record->type == RECORD_SAMPLE)
		return;
	tied = describe(ties, record);
	happen(&tied);
}

static void count(const struct tied *tied, int change)
{
	if (tied->type == RECORD_SWITCHED_IN)
		tied->thread->ins += change;
	else if (tied->type == RECORD_BLOCKED)
		tied->thread->blocks += change;
	else if (tied->type == RECORD_WAIT_STACK)
		tied->thread->stacks += change;
	else if (is_wakeup(tied->type))
		tied->other->wakeups += change;
}

static bool repeats(const struct tied *tied, const struct tied *original)
{
	return tied->watch != original->watch && tied->thread == original->thread &&
	       tied->other == original->other &&
	       (tied->type == original->type ||
		(is_wakeup(tied->type) && is_wakeup(original->type)));
}

void ties_add(struct ties *ties, const struct record *record, int queue)
{
	struct tied *tied = APPEND(ties->records, ties->nr_records), *before = NULL;

	if (ties->nr_queues && ties->queues[ties->nr_queues - 1].number == queue)
		before = &ties->records[ties->original];
	else
		*APPEND(ties->queues, ties->nr_queues) =
			(struct queue){ .number = queue, .next = ties->nr_records - 1 };
	ties->queues[ties->nr_queues - 1].end = ties->nr_records;

	*tied = describe(ties, record);
	if (tied->cpu && !is_wakeup(tied->type))
		ties->queues[ties->nr_queues - 1].cpu = tied->cpu;
	tied->is_copy = before && repeats(tied, before);
	if (tied->is_copy)
		return;
	ties->original = ties->nr_records - 1;
	count(tied, 1);
	tied->other->unborn |= tied->type == RECORD_FORK;
	if (!is_switch_out(tied->type))
		return;
	if (before && before->type == RECORD_SWITCHED_IN && before->thread == tied->thread)
		before->leaves = true;
	else
		tied->thread->cpu = tied->cpu; /* since before this time, whatever was noted */
}

static enum rank rank_of_switch_in(const struct tied *tied)
{
	const struct thread *thread = tied->thread;

	/* The run that outlasts this time is the thread's last. */
	if (thread->cpu || thread->unborn || (!tied->leaves && thread->ins > 1))
		return RANK_IMPOSSIBLE;
	return !thread->runnable && thread->wakeups ? RANK_EARLY_SWITCH : RANK_SWITCH;
}

/* The other thread has yet to begin the wait that it ends. */
static bool is_early_wakeup(const struct tied *tied)
{
	const struct thread *other = tied->other;

	return is_wakeup(tied->type) && other->blocks &&
	       (other->cpu || other->runnable || other->unborn);
}

/*
 * Older kernels also copy a wake-up to the woken thread's events on every other CPU. Such a copy
 * lies among the stacks of that CPU, and must not hold them up.
 */
static bool is_stray(const struct tied *tied, const struct queue *queue)
{
	return is_wakeup(tied->type) && queue->cpu && tied->cpu != queue->cpu;
}

static enum rank rank_of(const struct tied *tied, const struct queue *queue)
{
	const struct thread *thread = tied->thread;

	if (tied->is_copy || tied->type == RECORD_NONE || is_stray(tied, queue))
		return RANK_COPY;
	if (tied->type == RECORD_SWITCHED_IN)
		return rank_of_switch_in(tied);
	if (is_switch_out(tied->type))
		return thread->stacks && !thread->leaving ? RANK_EARLY_SWITCH : RANK_SWITCH;
	if (tied->set_aside)
		return is_early_wakeup(tied) ? RANK_SET_ASIDE : RANK_SAMPLE;
	/* Any other record is of a thread that is running there, which it may have yet to be. */
	if (thread->ins && (thread->cpu != tied->cpu || thread->leaving))
		return RANK_IMPOSSIBLE;
	if (is_early_wakeup(tied))
		return RANK_EARLY_WAKEUP;
	if (tied->type == RECORD_EXIT)
		return thread->ins ? RANK_IMPOSSIBLE : RANK_EXIT;
	return tied->type <= RECORD_OUTSIDE_WAKEUP ? RANK_SAMPLE : RANK_TASK;
}

static struct queue *first_queue(const struct ties *ties, enum rank *lowest)
{
	struct queue *first = NULL;

	for (size_t i = 0; i < ties->nr_queues; i++) {
		struct queue *queue = &ties->queues[i];
		enum rank rank;

		if (queue->next == queue->end)
			continue;
		rank = rank_of(&ties->records[queue->next], queue);
		if (!first || rank < *lowest) {
			first = queue;
			*lowest = rank;
		}
	}
	return first;
}

/* Two wake-ups of one thread may have gone in the wrong order. This one gets a queue of its own. */
static void set_aside(struct ties *ties, struct queue *queue)
{
	struct queue own = { .next = queue->next };

	ties->records[own.next].set_aside = true;
	do
		own.end = ++queue->next;
	while (own.end < queue->end && ties->records[own.end].is_copy);
	*APPEND(ties->queues, ties->nr_queues) = own;
}

int ties_next(struct ties *ties)
{
	enum rank rank = RANK_COPY;
	const struct tied *tied;
	struct queue *first;

	while ((first = first_queue(ties, &rank)) && rank == RANK_EARLY_WAKEUP)
		set_aside(ties, first);
	if (!first) {
		ties->nr_records = 0;
		ties->nr_queues = 0;
		return -1;
	}
	tied = &ties->records[first->next];
	if (!tied->is_copy)
		count(tied, -1);
	if (rank != RANK_COPY)
		happen(tied);
	return first->next++;
}
