/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder asks of the scheduler. */
#ifndef CAPTURE_PERF_SCHEDULER_H
#define CAPTURE_PERF_SCHEDULER_H

/* Where permitted, puts the recorder ahead of what it records, so that rings do not fill. */
void run_first(void);

/*
 * An old kernel may hand a wake-up to the woken thread's CPU, where the tracepoint then fires in
 * an interrupt and the waker is unknown. This turns that off until the recorder exits.
 */
void keep_wakeups_with_waker(void);

#endif
