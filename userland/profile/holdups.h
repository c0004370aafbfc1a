/* SPDX-License-Identifier: GPL-2.0 */
/* The longest waits of a recording, and for each the chain of threads that held it up. */
#ifndef PROFILE_HOLDUPS_H
#define PROFILE_HOLDUPS_H

#include "lib/heap/table.h"
#include "profile/listener.h"

/* How far a chain is followed. */
#define MAX_CHAIN 4

/* A wait that outlives the reading. If the interval has a waker, it is the one here. */
struct kept_wait {
	struct interval interval;
	struct waker waker;
};

void keep_wait(struct kept_wait *kept, const struct interval *interval);

/* Who ended the wait, or who had to if it has not ended. NULL for an interrupt, or if none is known. */
static inline const struct thread *culprit_of(const struct interval *interval)
{
	return interval->waker ? interval->waker->thread : interval->holder;
}

/* One wait of a chain, and what its culprit did while that wait held up the first. */
struct holdup {
	const struct thread *thread;
	struct kept_wait wait;
	uint64_t blocked, count; /* in all the thread's waits on that stack; 0 in the first */
	uint64_t waker_time_in[NR_STATES];
	struct holdup *next; /* the culprit's own wait, if that explains much of this one */
	bool comes_last; /* of the first: it is idle, and --idle was not given */
	uint64_t number; /* of the first: among its thread's intervals */
};

struct holdups {
	size_t wanted;
	bool ranks_idle;
	splay_tree longest; /* its keys are struct holdup, the longest first */
	size_t count;
	const struct holdup *shortest; /* once there are as many as are wanted */
};

struct holdups holdups_new(size_t wanted, bool ranks_idle);

/* Give it every interval of the first reading. */
void holdups_offer(struct holdups *holdups, const struct thread *thread,
		   const struct interval *interval);

/* Reads the recording again for each link of the longest chain. */
void holdups_follow(struct holdups *holdups, struct profile *profile);

/* The longest wait with NULL, or else the one after that; NULL after the last. */
struct holdup *holdups_after(const struct holdups *holdups, const struct holdup *holdup);

#endif
