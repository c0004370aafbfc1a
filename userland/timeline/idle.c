// SPDX-License-Identifier: GPL-2.0
#include "timeline/idle.h"

/* A place is taken for the thread's loop once it has waited there this often in a row. */
#define LOOP_VISITS 4
/* After this many waits further in, the thread has left that loop for another. */
#define MOST_ABSENCES 8
/* One loop may wait through two wrappers, as with a timeout and without one. */
#define SAME_DEPTH 1

#define WHOLE_RECORDING (PERFDATA_BEGAN_EARLIER | PERFDATA_STILL_WAITING)

/* Whether a thread with nothing to do might wait in this way. */
static bool may_be_idle(const struct perfdata_trailer *wait, uint32_t depth)
{
	bool in_kernel_thread = !wait->stop && !depth;

	if (wait->wait == PERFDATA_WAIT_RUNNABLE || wait->wait == PERFDATA_WAIT_FAULT)
		return false;
	switch (wait->awaits) {
	case PERFDATA_AWAITS_CONDITION:
	case PERFDATA_AWAITS_JOIN:
		return true;
	case PERFDATA_AWAITS_INPUT:
		return wait->wait != PERFDATA_WAIT_IO && wait->wait != PERFDATA_WAIT_LOCK;
	case PERFDATA_AWAITS_UNKNOWN:
		if ((wait->flags & WHOLE_RECORDING) == WHOLE_RECORDING)
			return true;
		/* Drivers' threads wait for work on semaphores. */
		return wait->wait != PERFDATA_WAIT_IO &&
		       (wait->wait != PERFDATA_WAIT_LOCK || in_kernel_thread);
	default:
		return false;
	}
}

static bool is_inside_loop(const struct resting_place *place, const struct perfdata_trailer *wait,
			   uint32_t depth)
{
	/* A program that has slept between retries and then polls has only just come to its loop. */
	if (wait->stop ||
	    (place->reason == PERFDATA_WAIT_SLEEP && wait->wait == PERFDATA_WAIT_POLL))
		return false;
	return place->visits == LOOP_VISITS && place->absences < MOST_ABSENCES &&
	       depth > place->depth + (uint32_t)SAME_DEPTH;
}

bool is_idle(const struct resting_place *place, const struct perfdata_trailer *wait, uint32_t depth)
{
	return may_be_idle(wait, depth) && !is_inside_loop(place, wait, depth);
}

bool was_idle(struct resting_place *place, const struct perfdata_trailer *wait, uint32_t depth)
{
	if (!may_be_idle(wait, depth))
		return false;
	if (is_inside_loop(place, wait, depth)) {
		place->absences++;
		return false;
	}
	/* A cut stack has no depth, and no loop waits for work by collecting threads or children. */
	if (wait->stop || wait->awaits == PERFDATA_AWAITS_JOIN || wait->wait == PERFDATA_WAIT_CHILD)
		return true;
	if (depth + SAME_DEPTH < place->depth || depth > place->depth + (uint32_t)SAME_DEPTH)
		*place = (struct resting_place){ .depth = depth };
	place->reason = wait->wait;
	place->visits += place->visits < LOOP_VISITS;
	place->absences = 0;
	return true;
}
