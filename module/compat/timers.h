/* SPDX-License-Identifier: GPL-2.0 */
/* High-resolution timers, which the tick serves if the kernel has nothing better. */
#ifndef ARMSTACK_COMPAT_TIMERS_H
#define ARMSTACK_COMPAT_TIMERS_H

#include <linux/hrtimer.h>

#ifdef HAVE_HRTIMER_WAKEUP_ARGUMENT
extern typeof(__hrtimer_start_range_ns) *armstack_hrtimer_start;
#endif

/* In nanoseconds: 1, or else the length of a tick. */
static inline u64 resolution_of(const struct hrtimer *timer)
{
#ifdef HAVE_HRTIMER_BASE_RESOLUTION
	return ktime_to_ns(timer->base->resolution);
#else
	return hrtimer_resolution;
#endif
}

/* An old hrtimer_start() wakes a thread if the time has passed, which needs the run queue's lock. */
static inline void start_timer_quietly(struct hrtimer *timer, ktime_t time, enum hrtimer_mode mode)
{
#ifdef HAVE_HRTIMER_WAKEUP_ARGUMENT
	armstack_hrtimer_start(timer, time, 0, mode, false);
#else
	hrtimer_start(timer, time, mode);
#endif
}

#endif
