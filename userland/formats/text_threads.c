// SPDX-License-Identifier: GPL-2.0
/* The text report: where each thread's time went, and who held it up. */
#include <inttypes.h>

#include "formats/summary.h"
#include "formats/text.h"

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

static bool is_only_idle(const struct thread *thread)
{
	return thread->nr_intervals && !thread->was_busy;
}

void print_threads(const struct report *report)
{
	const struct profile *profile = report->profile;
	const struct thread **threads = NULL;
	bool timed = false;
	size_t count = 0, nr_idle = 0;

	for (size_t i = 0; i < profile->nr_threads; i++) {
		const struct thread *thread = profile->threads[i];

		if (!thread_is_shown(thread))
			continue;
		*APPEND(threads, count) = thread;
		nr_idle += is_only_idle(thread);
		timed = timed || thread->nr_intervals || thread->time_in[STATE_RUNNING];
	}
	sort(threads, count, sizeof(*threads), compare_threads);
	if (nr_idle <= report->top || profile->filter.ranks_idle)
		nr_idle = 0;
	if (timed) {
		print_heading(report, "Threads, in milliseconds");
		fprintf(report->out, "%7s %7s %10s %10s %10s %10s  %s\n", "pid", "tid", "lifetime",
			"running", "runnable", "blocked", "name: blocked by reason");
		for (size_t i = 0; i < count; i++)
			if (!nr_idle || !is_only_idle(threads[i]))
				print_thread(report->out, threads[i]);
		if (nr_idle)
			fprintf(report->out,
				"and %zu threads that were idle throughout: --idle lists them\n",
				nr_idle);
	}
	free(threads);
}

static void print_activity(FILE *out, const struct thread *thread, const uint64_t *time_in,
			   int indent)
{
	bool any = false;

	for (unsigned int state = 0; state < NR_STATES; state++) {
		if (!time_in[state])
			continue;
		if (!any)
			fprintf(out, "%*smeanwhile %s:", indent, "", thread_text(thread));
		fprintf(out, "%s %s %s", any ? "," : "", state_names[state],
			duration_text(time_in[state]));
		any = true;
	}
	if (any)
		fputc('\n', out);
}

/* The waker, what it was itself blocked on during the wait, that wait's waker, and so on. */
static void print_wakers(const struct report *report, const struct holdup *holdup)
{
	FILE *out = report->out;

	for (int link = 0, indent = 4; link < MAX_CHAIN; link++, indent += 2) {
		const struct interval *wait = &holdup->wait.interval;
		const struct thread *thread = culprit_of(wait);

		if (!thread && !wait->waker)
			return;
		fprintf(out, "%*s%s %s\n", indent, "", wait->waker ? "woken by" : "held up by",
			thread ? thread_text(thread) : "an interrupt");
		print_stack(report, holdup->wait.waker.stack, indent + 4);
		if (!thread)
			return;
		print_activity(out, thread, holdup->waker_time_in, indent);
		holdup = holdup->next;
		if (!holdup)
			return;
		fprintf(out, "%*s%s was blocked on [%s] for %s, in %" PRIu64 " wait%s at\n", indent,
			"", thread_text(thread), state_names[holdup->wait.interval.state],
			duration_text(holdup->blocked), holdup->count,
			holdup->count == 1 ? "" : "s");
		print_stack(report, holdup->wait.interval.stack, indent + 4);
	}
}

static void print_wait(const struct report *report, const struct holdup *holdup)
{
	const struct interval *interval = &holdup->wait.interval;
	FILE *out = report->out;

	fprintf(out, "\n%s  [%s]  %s, from %.3f s", duration_text(interval->end - interval->start),
		state_names[interval->state], thread_text(holdup->thread),
		(double)interval->start / NSEC_PER_SEC);
	if (interval->state != PERFDATA_WAIT_RUNNABLE && interval->ready != interval->end)
		fprintf(out, "; runnable for the last %s",
			duration_text(interval->end - interval->ready));
	if (interval->flags & PERFDATA_BEGAN_EARLIER)
		fputs("; began before the recording", out);
	if (interval->flags & PERFDATA_STILL_WAITING)
		fputs("; still waiting at the end", out);
	if (object_text(interval))
		fprintf(out, "; on %s", object_text(interval));
	if (interval_is_idle(interval))
		fputs("; idle", out);
	fputc('\n', out);
	print_stack(report, interval->stack, 8);
	print_wakers(report, holdup);
}

void print_longest_waits(const struct report *report, const struct holdups *holdups)
{
	size_t rows = 0;

	if (holdups->count)
		print_heading(report, "Longest waits");
	for (const struct holdup *at = NULL;
	     rows++ < report->top && (at = holdups_after(holdups, at));)
		print_wait(report, at);
}
