// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "formats/summary.h"
#include "formats/text.h"

#define MAX_STALLS 3
#define MAX_DEADLOCKS 2
#define MAX_DEADLOCK_WAITS 4
#define MAX_FUNCTIONS 4
/* Anything shorter is the scheduler's daily work. */
#define LEAST_STALL NSEC_PER_MSEC
/* Beside the worst stall, one of less than this part of its length is not worth a line. */
#define SMALLEST_PART 100
/* The kernel's numbers from here on are nice values. */
#define FIRST_NICE PERFDATA_PRIORITY(100)

const char *const finding_titles[NR_FINDING_KINDS] = {
	[FINDING_TRIGGER] = "Trigger", [FINDING_DEADLOCK] = "Deadlock",
	[FINDING_STALL] = "Stall",     [FINDING_INVERSION] = "Priority inversion",
	[FINDING_CPU] = "CPU",	       [FINDING_LIMIT] = "Limits",
};

const char *awaits_text(enum perfdata_awaits awaits)
{
	static const char *const texts[PERFDATA_NR_AWAITS] = {
		[PERFDATA_AWAITS_MUTEX] = "mutex", [PERFDATA_AWAITS_CONDITION] = "condition",
		[PERFDATA_AWAITS_JOIN] = "join",   [PERFDATA_AWAITS_FILE_LOCK] = "file lock",
		[PERFDATA_AWAITS_INPUT] = "input", [PERFDATA_AWAITS_OUTPUT] = "output",
		[PERFDATA_AWAITS_FILE] = "file",
	};

	return texts[awaits];
}

const char *object_text(const struct interval *wait)
{
	if (wait->awaits == PERFDATA_AWAITS_JOIN)
		return name_printf("the end of %s",
				   wait->holder ? thread_text(wait->holder) : "a thread");
	if (!wait->object)
		return NULL;
	if (wait->awaits > PERFDATA_AWAITS_FILE_LOCK)
		return wait->object->name;
	return name_printf("%s %s", awaits_text(wait->awaits) ?: "futex", wait->object->name);
}

/* What is known of a wait that has no object. */
static const char *reason_text(const struct interval *wait)
{
	static const char *const texts[NR_STATES] = {
		[PERFDATA_WAIT_RUNNABLE] = "a CPU",
		[PERFDATA_WAIT_LOCK] = "a lock",
		[PERFDATA_WAIT_IO] = "I/O",
		[PERFDATA_WAIT_FAULT] = "a page fault",
		[PERFDATA_WAIT_SLEEP] = "a timer",
		[PERFDATA_WAIT_POLL] = "events",
		[PERFDATA_WAIT_IPC] = "another process",
		[PERFDATA_WAIT_CHILD] = "a child process",
		[PERFDATA_WAIT_OTHER] = "the kernel",
	};

	if (wait->awaits == PERFDATA_AWAITS_MUTEX || wait->awaits == PERFDATA_AWAITS_CONDITION)
		return name_printf("a %s", awaits_text(wait->awaits));
	return texts[wait->state];
}

const char *place_text(const struct stack *stack)
{
	struct place_in_code place = place_of(stack);

	return place.call ? name_printf("%s (%s)", place.function, place.call) : place.function;
}

/* Such as " in load (read) on /data/app.db". */
static const char *wait_text(const struct interval *wait)
{
	const char *place = place_text(wait->stack), *object = object_text(wait);

	return name_printf("%s%s %s %s", place ? " in " : "", place ?: "",
			   object && wait->awaits != PERFDATA_AWAITS_JOIN ? "on" : "for",
			   object ?: reason_text(wait));
}

/* What the last thread of a chain was doing, as it was not blocked for long. */
static const char *root_text(const struct holdup *holdup)
{
	const struct waker *waker = holdup->wait.interval.waker;
	const uint64_t *time_in = holdup->waker_time_in;
	const char *place = waker ? place_of(waker->stack).function : NULL;
	const char *text = place ? name_printf(" in %s", place) : "";

	if (time_in[PERFDATA_WAIT_RUNNABLE] > time_in[STATE_RUNNING])
		return name_printf("%s, which waited %s for a CPU", text,
				   duration_text(time_in[PERFDATA_WAIT_RUNNABLE]));
	return time_in[STATE_RUNNING] ? name_printf("%s, which ran for %s", text,
						    duration_text(time_in[STATE_RUNNING])) :
					text;
}

static bool comes_before(const struct holdup *first, const struct holdup *end,
			 const struct thread *thread)
{
	for (; first != end; first = first->next)
		if (first->thread == thread)
			return true;
	return end->thread == thread;
}

static const char *chain_text(const struct holdup *first)
{
	const char *text = "";

	for (const struct holdup *at = first; at; at = at->next) {
		const struct interval *wait = &at->wait.interval;
		const struct thread *culprit = culprit_of(wait);
		bool holds = wait->awaits == PERFDATA_AWAITS_MUTEX ||
			     wait->awaits == PERFDATA_AWAITS_FILE_LOCK;

		if (!culprit)
			return wait->waker && at != first ?
				       name_printf("%s, until an interrupt", text) :
				       text;
		if (wait->awaits != PERFDATA_AWAITS_JOIN || !wait->holder)
			text = name_printf("%s, %s by %s", text, holds ? "held" : "woken",
					   thread_text(culprit));
		if (comes_before(first, at, culprit))
			break;
		text = at->next ? name_printf("%s, which waited %s%s", text,
					      duration_text(at->next->blocked),
					      wait_text(&at->next->wait.interval)) :
				  name_printf("%s%s", text, root_text(at));
	}
	return text;
}

static const char *stall_text(const struct holdup *holdup)
{
	const struct interval *wait = &holdup->wait.interval;
	bool is_cut = wait->flags & (PERFDATA_BEGAN_EARLIER | PERFDATA_STILL_WAITING);

	return name_printf(
		"at %.3f s, %s waited %s%s%s%s.%s", (double)wait->start / NSEC_PER_SEC,
		thread_text(holdup->thread), is_cut ? "at least " : "",
		duration_text(wait->end - wait->start), wait_text(wait), chain_text(holdup),
		wait->flags & PERFDATA_STILL_WAITING ? " It was still waiting at the end." : "");
}

const char *deadlock_text(const struct deadlock *deadlock)
{
	const char *text =
		deadlock->is_certain ?
			"" :
			"possibly, as the C library does not say who holds these mutexes: ";

	for (size_t i = 0; i < deadlock->count && i < MAX_DEADLOCK_WAITS; i++) {
		const struct open_wait *open = deadlock->waits[i];

		text = name_printf("%s%s%s waits%s", text, i ? "; " : "", thread_text(open->thread),
				   wait_text(&open->wait));
		if (open->wait.holder && open->wait.awaits != PERFDATA_AWAITS_JOIN)
			text = name_printf("%s, held by %s", text, thread_text(open->wait.holder));
	}
	if (deadlock->count > MAX_DEADLOCK_WAITS)
		return name_printf("%s; and %zu more.", text, deadlock->count - MAX_DEADLOCK_WAITS);
	return name_printf("%s.", text);
}

static const char *priority_text(uint8_t priority)
{
	if (priority >= FIRST_NICE)
		return name_printf("nice %d", priority - PERFDATA_NICE_0);
	return name_printf("real-time priority %d", FIRST_NICE - 1 - priority);
}

const char *inversion_text(const struct contention *lock)
{
	const struct interval *wait = &lock->inverted.interval;

	return name_printf("%s, at %s, waited %s%s, held by %s, at %s.",
			   thread_text(lock->inverted_thread), priority_text(wait->priority),
			   duration_text(wait->ready - wait->start), wait_text(wait),
			   thread_text(culprit_of(wait)), priority_text(wait->waker_priority));
}

static const char *cpu_text(const struct findings *findings)
{
	const char *text = name_printf("%s in all", duration_text(findings->cpu_time));

	for (size_t i = 0; i < findings->cpu.count && i < MAX_FUNCTIONS; i++) {
		const struct tally *tally = findings->cpu.entries[i];

		text = name_printf("%s%s %.0f%% in %s", text, i ? "," : ":",
				   100.0 * tally->weight / findings->cpu_time, tally->name);
	}
	return name_printf("%s.", text);
}

static const char *limits_text(const struct profile *profile)
{
	uint64_t cut = 0, recorded = 0;
	const char *const *notes, *text;
	size_t nr_notes = get_notes(&notes);

	for (size_t i = 0; i < profile->nr_events; i++) {
		cut += profile->events[i].nr_cut;
		recorded += profile->events[i].nr_recorded;
	}
	if (!cut && !nr_notes)
		return recorded ? "none. Every stack is whole, and nothing was lost." :
				  "there are no samples.";
	text = name_printf("%" PRIu64 " of %" PRIu64 " stacks are cut, and %" PRIu64
			   " records are missing.",
			   cut, recorded, profile->lost);
	return nr_notes ? name_printf("%s See the %s.", text,
				      nr_notes == 1 ? "note" : name_printf("%zu notes", nr_notes)) :
			  text;
}

/* Whether a line already tells of this wait, or of its thread's waits at the same place. */
static bool is_told(const struct summary_line *lines, size_t count, const struct holdup *holdup)
{
	const char *function = place_of(holdup->wait.interval.stack).function;

	for (size_t i = 0; i < count; i++)
		for (const struct holdup *at = lines[i].holdup; at; at = at->next)
			if (at->thread == holdup->thread &&
			    place_of(at->wait.interval.stack).function == function)
				return true;
	return false;
}

static bool is_stall(const struct holdup *holdup)
{
	const struct interval *wait = &holdup->wait.interval;

	return !holdup->comes_last && wait->end - wait->start >= LEAST_STALL;
}

/* Whether the wait is the cause of another, which tells more of the story. */
static bool is_in_chain(const struct holdups *holdups, const struct holdup *holdup)
{
	for (const struct holdup *first = NULL; (first = holdups_after(holdups, first));) {
		if (first == holdup || !is_stall(first) ||
		    first->wait.interval.flags & PERFDATA_STILL_WAITING ||
		    2 * (first->wait.interval.end - first->wait.interval.start) <
			    holdup->wait.interval.end - holdup->wait.interval.start)
			continue;
		for (const struct holdup *at = first->next; at; at = at->next)
			if (at->thread == holdup->thread &&
			    at->wait.interval.start == holdup->wait.interval.start)
				return true;
	}
	return false;
}

/* The programs' threads come before the kernel's. */
static size_t add_stalls(const struct holdups *holdups, struct summary_line *lines, size_t count)
{
	size_t most = count + MAX_STALLS;
	uint64_t least = 0;

	for (int in_kernel = 0; in_kernel < 2; in_kernel++) {
		for (const struct holdup *at = NULL;
		     count < most && (at = holdups_after(holdups, at));) {
			const struct interval *wait = &at->wait.interval;

			if (!is_stall(at) || wait->end - wait->start < least ||
			    place_of(wait->stack).in_kernel != in_kernel ||
			    is_told(lines, count, at) || is_in_chain(holdups, at))
				continue;
			lines[count++] = (struct summary_line){ FINDING_STALL, stall_text(at), at };
			least = least ?: (wait->end - wait->start) / SMALLEST_PART;
		}
	}
	return count;
}

size_t summarize(const struct findings *findings, struct summary_line *lines)
{
	const struct holdup *first = holdups_after(&findings->holdups, NULL);
	const struct profile *profile = findings->profile;
	size_t count = 0;

	if (first && first->wait.interval.fired)
		lines[count++] = (struct summary_line){ FINDING_TRIGGER, stall_text(first), first };
	for (size_t i = 0; i < findings->nr_deadlocks && i < MAX_DEADLOCKS; i++)
		lines[count++] =
			(struct summary_line){ FINDING_DEADLOCK,
					       deadlock_text(&findings->deadlocks[i]), NULL };
	count = add_stalls(&findings->holdups, lines, count);
	if (first && !count)
		lines[count++] = (struct summary_line){
			FINDING_STALL,
			"none. No thread was held up for a millisecond in the middle of its work.",
			NULL
		};
	for (size_t i = 0; i < findings->locks.count; i++) {
		const struct contention *lock = findings->locks.entries[i];

		if (lock->inverted_thread) {
			lines[count++] = (struct summary_line){ FINDING_INVERSION,
								inversion_text(lock), NULL };
			break;
		}
	}
	if (findings->cpu_time)
		lines[count++] = (struct summary_line){ FINDING_CPU, cpu_text(findings), NULL };
	lines[count++] = (struct summary_line){ FINDING_LIMIT, limits_text(profile), NULL };
	return count;
}
