/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording shows to be wrong, or costly. docs/reports.md has the rules. */
#ifndef PROFILE_FINDINGS_H
#define PROFILE_FINDINGS_H

#include "profile/holdups.h"
#include "profile/view.h"

/* A thread at one place in its code, and its part in something. */
struct party {
	struct key key;
	const struct thread *thread; /* NULL for an interrupt */
	const struct stack *stack; /* of its longest wait, or of that wait's waker; or NULL */
	uint64_t time, count, longest;
};

/* The waits on one lock or file. */
struct contention {
	struct key key;
	const struct object *object;
	const struct thread *process; /* of its first waiter */
	enum perfdata_awaits awaits;
	bool is_idle; /* these are its idle waits, which are kept apart */
	uint64_t time, count;
	struct table waiters, releasers; /* of struct party, with the most time first */
	/* Its longest wait by a thread that was more urgent than the holder. */
	const struct thread *inverted_thread; /* or NULL */
	struct kept_wait inverted;
};

struct wakeups {
	struct key key;
	const struct thread *thread;
	uint64_t count;
	struct table
		wakers; /* of struct party, as far as they are known, with the commonest first */
};

/* A wait for a mutex or a thread that had not ended when the recording did. */
struct open_wait {
	struct key key;
	const struct thread *thread;
	struct interval wait;
	size_t search; /* the number of the search for a cycle that first came to it */
};

/* In a certain one, each waits for the next, and the last for the first. */
struct deadlock {
	const struct open_wait **waits;
	size_t count;
	bool is_certain; /* else the C library does not record who holds a mutex */
};

struct findings {
	struct profile *profile;
	struct holdups holdups;
	struct table locks, files; /* of struct contention, with the most time first */
	struct table wakeups; /* with the most first */
	struct table cpu; /* of struct tally, by function, with the most time first */
	uint64_t cpu_time;
	const struct event *clock; /* that those are from, or NULL */
	struct table open_waits;
	struct deadlock *deadlocks;
	size_t nr_deadlocks;
};

/* Reads the recording, and the listener hears the first reading too. It keeps that many waits. */
void find(struct findings *findings, struct profile *profile, size_t nr_waits,
	  const struct listener *listener);

/* deadlocks.c */

void note_open_wait(struct findings *findings, const struct thread *thread,
		    const struct interval *wait);
void find_deadlocks(struct findings *findings);

#endif
