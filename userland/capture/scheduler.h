/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder asks of the scheduler. */
#ifndef CAPTURE_SCHEDULER_H
#define CAPTURE_SCHEDULER_H

/* Keeps this thread there. Returns 0, or -1 if the CPU is off line. */
int move_to_cpu(int cpu);

/*
 * An old kernel may hand a wake-up to the woken thread's CPU, where the tracepoint then fires in
 * an interrupt and the waker is unknown. This turns that off until the recorder exits.
 */
void keep_wakeups_with_waker(void);

#endif
