// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the wake-ups that were put off, just after the next context switch.
 * Included by core.c.
 */

#define PERF_WAKEUP_DELAY (50 * NSEC_PER_USEC)

DEFINE_PER_CPU(bool, perf_wakeup_waits);
static DEFINE_PER_CPU(struct hrtimer, perf_wakeup_timer);

static enum hrtimer_restart perf_run_wakeups(struct hrtimer *timer)
{
	/* An overdue timer runs in a softirq, and irq_work must not. */
	if (!in_irq()) {
		hrtimer_forward_now(timer, ns_to_ktime(PERF_WAKEUP_DELAY));
		return HRTIMER_RESTART;
	}
	irq_work_run();
	return HRTIMER_NORESTART;
}

/*
 * A sample can be taken under the lock of the timers, but a switch cannot.
 * It holds the runqueue's, so the timer must start without waking a thread.
 */
static void perf_hasten_wakeups(void)
{
	struct hrtimer *timer;

	if (likely(!__this_cpu_read(perf_wakeup_waits)))
		return;
	__this_cpu_write(perf_wakeup_waits, false);

	timer = &__get_cpu_var(perf_wakeup_timer);
	if (!timer->function) {
		hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
		timer->function = perf_run_wakeups;
	}
	/* To start it again would put it off again. */
	if (!hrtimer_active(timer))
		__hrtimer_start_range_ns(timer, ns_to_ktime(PERF_WAKEUP_DELAY),
					 0, HRTIMER_MODE_REL_PINNED, 0);
}
