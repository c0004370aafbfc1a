/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Divides each thread's life into spans on the CPU and waits off it.
 *
 * A sample, from the start of a wait or from any time until its end, gives it its stack, and the
 * switch records give its length. So the wait is written when it ends, with that length as its period.
 */
#ifndef TIMELINE_WAITS_H
#define TIMELINE_WAITS_H

#include "timeline/stacks.h"

#define LONG_WAIT (NSEC_PER_SEC / 2)

static inline bool was_preempted(const struct thread *thread)
{
	return thread->state == THREAD_WAITING &&
	       thread->wait.trailer.wait == PERFDATA_WAIT_RUNNABLE;
}

/* An unseen thread is waiting if /proc said so. */
static inline bool is_waiting(const struct thread *thread)
{
	return thread->state == THREAD_WAITING ||
	       (thread->state == THREAD_UNSEEN && thread->wait.has_stack);
}

/* A wait that began before the recording may have any length. */
static inline bool is_short_so_far(const struct output *out, const struct thread *thread)
{
	return thread->state == THREAD_WAITING && out->time - thread->since < out->min_wait;
}

/* The thread is about to be switched out here, or was found blocked here. */
void wait_sampled(struct thread *thread, const struct stack *stack);

/* Whether a stack that is taken during the thread's wait would tell anything new. */
bool wait_lacks_stack(const struct thread *thread);

/* Gives it that stack, and keeps what else is known of it. If it ends now, no copy is made. */
void wait_sampled_late(struct thread *thread, const struct stack *stack, bool runnable,
		       bool ends_now);

/* Whether the thread is only waiting for work. A wait that has no stack yet seems to be. */
bool wait_is_idle(const struct thread *thread);

void thread_switched_out(const struct output *out, struct thread *thread, bool preempted);
void thread_switched_in(const struct output *out, struct thread *thread);

/* Only a running thread can take a sample. */
void thread_seen_running(struct thread *thread);

/* Notes when a blocked thread became runnable. Returns whether its wait wants a waker. */
bool thread_woken(struct thread *thread, uint64_t time);

/* The thread has exited, or the recording has ended. */
void thread_ends(const struct output *out, struct thread *thread);

static inline bool is_due_to_be_announced(const struct output *out, const struct thread *thread)
{
	return is_waiting(thread) && !thread->wait.announced &&
	       out->time - thread->since >= LONG_WAIT;
}

/* Puts a long wait in the file now, in case the recorder does not live to see it end. */
void announce_long_wait(const struct output *out, struct thread *thread);

#endif
