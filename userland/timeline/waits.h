/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Divides each thread's life into spans on the CPU and waits off it.
 *
 * A context-switch sample gives a wait its stack, and the switch records that follow give its
 * length. So the wait is written when it ends, with that length as its period.
 */
#ifndef TIMELINE_WAITS_H
#define TIMELINE_WAITS_H

#include "timeline/user_frames.h"

/* The thread is about to be switched out here. syscall is its number, or -1 if not known. */
void wait_sampled(struct recorder *recorder, struct thread *thread, const struct sample *sample,
		  int syscall);

void thread_switched_out(struct recorder *recorder, struct thread *thread, bool preempted);
void thread_switched_in(struct recorder *recorder, struct thread *thread);

/* Only a running thread can take a sample. */
void thread_seen_running(struct thread *thread);

/* The thread has exited, or the recording has ended. */
void thread_ends(struct recorder *recorder, struct thread *thread);

/* Puts a long wait in the file now, in case the recorder does not live to see it end. */
void announce_long_wait(struct recorder *recorder, struct thread *thread);

/* The system call that a sampled thread is in, or -1. */
int sampled_syscall(const struct thread *thread, const struct sample *sample);

/* A sample of the wake-up tracepoint, taken in the thread that the stamp names. */
void wakeup_sampled(struct recorder *recorder, const struct perfdata_stamp *stamp,
		    const struct sample *sample, const struct source *source);

#endif
