// SPDX-License-Identifier: GPL-2.0
/* The text report: where each thread's time went, and who held it up. */
#include <inttypes.h>

#include "cmd/report/formats/text.h"

/* How far a chain of threads that held each other up is followed. */
#define MAX_CHAIN 4
/* A waker's own waits are shown if they fill this share of the wait that it ended. */
#define CULPRIT_PERCENT 10

struct long_wait {
	const struct thread *thread;
	const struct interval *interval;
};

static double milliseconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NSEC_PER_MSEC;
}

static uint64_t blocked_time(const uint64_t *time_in)
{
	uint64_t sum = 0;

	for (unsigned int state = PERFDATA_WAIT_LOCK; state < NR_STATES; state++)
		sum += time_in[state];
	return sum;
}

static void print_thread(FILE *out, const struct thread *thread)
{
	const uint64_t *time_in = thread->time_in;
	const char *separator = ": ";

	fprintf(out, "%7u %7u %10.1f %10.1f", thread->pid, thread->tid,
		milliseconds(thread->died - thread->born), milliseconds(time_in[STATE_RUNNING]));
	if (thread->nr_intervals)
		fprintf(out, " %10.1f %10.1f", milliseconds(time_in[PERFDATA_WAIT_RUNNABLE]),
			milliseconds(blocked_time(time_in)));
	else
		fprintf(out, " %10s %10s", "-", "-");
	fprintf(out, "  %s", thread->name);
	for (unsigned int state = PERFDATA_WAIT_LOCK; state < NR_STATES; state++) {
		if (!time_in[state])
			continue;
		fprintf(out, "%s%s %.1f", separator, state_names[state],
			milliseconds(time_in[state]));
		separator = ", ";
	}
	fputc('\n', out);
}

/* The threads of a process stay together, in the order in which they started. */
static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(a->leader->id, b->leader->id) ?: compare_numbers(a->id, b->id);
}

void print_threads(const struct report *report)
{
	const struct profile *profile = report->profile;
	const struct thread **threads = NULL;
	bool timed = false;
	size_t count = 0;

	for (size_t i = 0; i < profile->nr_threads; i++) {
		const struct thread *thread = profile->threads[i];

		if (!thread_is_shown(thread))
			continue;
		*APPEND(threads, count) = thread;
		timed = timed || thread->nr_intervals || thread->time_in[STATE_RUNNING];
	}
	sort(threads, count, sizeof(*threads), compare_threads);
	if (timed) {
		print_heading(report, "Threads, in milliseconds");
		fprintf(report->out, "%7s %7s %10s %10s %10s %10s  %s\n", "pid", "tid", "lifetime",
			"running", "runnable", "blocked", "name: blocked by reason");
		for (size_t i = 0; i < count; i++)
			print_thread(report->out, threads[i]);
	}
	free(threads);
}

static uint64_t overlap(uint64_t start, uint64_t end, uint64_t from, uint64_t to)
{
	start = max_u64(start, from);
	end = min_u64(end, to);
	return end > start ? end - start : 0;
}

/* A thread's time between two moments, and the stack on which it was blocked for most of it. */
struct activity {
	uint64_t time_in[NR_STATES];
	uint64_t blocked; /* on that stack */
	uint64_t count;
	const struct interval *longest; /* of its waits there */
};

struct blocker {
	struct key key;
	uint64_t time, count, longest_time;
	const struct interval *longest;
};

static struct activity activity_between(const struct thread *thread, uint64_t from, uint64_t to)
{
	struct activity activity = {};
	struct table blockers = {};

	for (size_t i = COUNT_WHILE(n, thread->nr_intervals, thread->intervals[n].end <= from);
	     i < thread->nr_intervals && thread->intervals[i].start < to; i++) {
		const struct interval *interval = &thread->intervals[i];
		uint64_t time = overlap(interval->start, interval->ready, from, to);
		struct blocker *blocker;

		activity.time_in[interval->state] += time;
		activity.time_in[PERFDATA_WAIT_RUNNABLE] +=
			overlap(interval->ready, interval->end, from, to);
		if (interval->state == STATE_RUNNING || !time)
			continue;
		blocker = table_get(&blockers, stack_id(interval->stack), interval->state,
				    sizeof(*blocker));
		blocker->time += time;
		blocker->count++;
		if (time > blocker->longest_time) {
			blocker->longest_time = time;
			blocker->longest = interval;
		}
		if (blocker->time > activity.blocked) {
			activity.blocked = blocker->time;
			activity.count = blocker->count;
			activity.longest = blocker->longest;
		}
	}
	table_clear(&blockers);
	return activity;
}

static void print_activity(FILE *out, const struct thread *thread, const struct activity *activity,
			   int indent)
{
	bool any = false;

	for (unsigned int state = 0; state < NR_STATES; state++) {
		if (!activity->time_in[state])
			continue;
		if (!any)
			fprintf(out, "%*smeanwhile %s:", indent, "", thread_text(thread));
		fprintf(out, "%s %s %s", any ? "," : "", state_names[state],
			duration_text(activity->time_in[state]));
		any = true;
	}
	if (any)
		fputc('\n', out);
}

/* The waker, what it was itself blocked on during the wait, that wait's waker, and so on. */
static void print_wakers(const struct report *report, const struct interval *wait)
{
	uint64_t from = wait->start, to = wait->ready;
	FILE *out = report->out;

	for (int link = 0, indent = 4; link < MAX_CHAIN && wait->waker; link++, indent += 2) {
		const struct thread *thread = wait->waker->thread;
		struct activity activity;

		fprintf(out, "%*swoken by %s\n", indent, "",
			thread ? thread_text(thread) : "an interrupt");
		print_stack(report, wait->waker->stack, indent + 4);
		if (!thread)
			return;
		activity = activity_between(thread, from, to);
		print_activity(out, thread, &activity, indent);
		if (!activity.longest || activity.blocked < (to - from) / 100 * CULPRIT_PERCENT)
			return;

		wait = activity.longest;
		fprintf(out, "%*s%s was blocked on [%s] for %s, in %" PRIu64 " wait%s at\n", indent,
			"", thread_text(thread), state_names[wait->state],
			duration_text(activity.blocked), activity.count,
			activity.count == 1 ? "" : "s");
		print_stack(report, wait->stack, indent + 4);
		from = max_u64(from, wait->start);
		to = min_u64(to, wait->ready);
	}
}

static void print_wait(const struct report *report, const struct long_wait *wait)
{
	const struct interval *interval = wait->interval;
	FILE *out = report->out;

	fprintf(out, "\n%s  [%s]  %s, from %.3f s", duration_text(interval->end - interval->start),
		state_names[interval->state], thread_text(wait->thread),
		(double)interval->start / NSEC_PER_SEC);
	if (interval->state != PERFDATA_WAIT_RUNNABLE && interval->ready != interval->end)
		fprintf(out, "; runnable for the last %s",
			duration_text(interval->end - interval->ready));
	if (interval->flags & PERFDATA_BEGAN_EARLIER)
		fputs("; began before the recording", out);
	if (interval->flags & PERFDATA_STILL_WAITING)
		fputs("; still waiting at the end", out);
	fputc('\n', out);
	print_stack(report, interval->stack, 8);
	print_wakers(report, interval);
}

/* A wait that spans the whole recording is an idle thread's: a device has hundreds. */
static bool is_idle(const struct interval *interval)
{
	return (interval->flags & PERFDATA_BEGAN_EARLIER) &&
	       (interval->flags & PERFDATA_STILL_WAITING);
}

static int compare_waits(const void *left, const void *right)
{
	const struct long_wait *first = left, *second = right;
	const struct interval *a = first->interval, *b = second->interval;
	int order = compare_numbers(is_idle(a), is_idle(b));

	order = order ?: compare_numbers(b->end - b->start, a->end - a->start);
	order = order ?: compare_numbers(a->start, b->start);
	return order ?: compare_numbers(first->thread->id, second->thread->id);
}

void print_longest_waits(const struct report *report)
{
	const struct profile *profile = report->profile;
	struct long_wait *waits = NULL;
	size_t count = 0;

	for (size_t i = 0; i < profile->nr_threads; i++) {
		const struct thread *thread = profile->threads[i];

		for (size_t n = 0; thread->selected && n < thread->nr_intervals; n++)
			if (thread->intervals[n].state != STATE_RUNNING)
				*APPEND(waits, count) =
					(struct long_wait){ thread, &thread->intervals[n] };
	}
	sort(waits, count, sizeof(*waits), compare_waits);
	if (count)
		print_heading(report, "Longest waits");
	for (size_t i = 0; i < count && i < report->top; i++)
		print_wait(report, &waits[i]);
	free(waits);
}
