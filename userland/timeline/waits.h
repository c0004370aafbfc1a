/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Divides each thread's life into spans on the CPU and waits off it.
 *
 * A context-switch sample gives a wait its stack, and the switch records that follow give its
 * length. So the wait is written when it ends, with that length as its period.
 */
#ifndef TIMELINE_WAITS_H
#define TIMELINE_WAITS_H

#include "timeline/stacks.h"

/* The thread is about to be switched out here, or was found blocked here. */
void wait_sampled(struct thread *thread, const struct stack *stack);

void thread_switched_out(const struct output *out, struct thread *thread, bool preempted);
void thread_switched_in(const struct output *out, struct thread *thread);

/* Only a running thread can take a sample. */
void thread_seen_running(struct thread *thread);

/* Notes when a blocked thread became runnable. Returns whether its wait wants a waker. */
bool thread_woken(struct thread *thread, uint64_t time);

/* The thread has exited, or the recording has ended. */
void thread_ends(const struct output *out, struct thread *thread);

/* Puts a long wait in the file now, in case the recorder does not live to see it end. */
void announce_long_wait(const struct output *out, struct thread *thread);

#endif
