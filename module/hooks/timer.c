// SPDX-License-Identifier: GPL-2.0
/*
 * A timer starts when its CPU switches to a recorded thread, and stops when it finds none. So an
 * idle CPU sleeps on, and one that comes on line needs no notifier. It keeps its phase while it is
 * stopped, so a thread that runs for less than a period still gets its share of the samples.
 */
#include <asm/irq_regs.h>

#include "compat/timers.h"
#include "hooks/timer.h"
#include "sample.h"

/* So that the time has not passed when the timer is set. */
#define LEAST_DELAY (20 * NSEC_PER_USEC)
/* After a sample, the CPU is left alone for this many times as long as the sample took. */
#define REST_FACTOR 3
#define LONGEST_REST NSEC_PER_MSEC
/* One of these takes a small part of that on any CPU, so it need not be timed. */
#define SMALL_SAMPLE 1024

static ktime_t period_of(const struct session *session)
{
	return ns_to_ktime(session->asked.clock_period);
}

static bool runs_at_every_tick(const struct session_cpu *own)
{
	return own->session->asked.clock_period <= resolution_of(&own->clock);
}

/* A slower timer may be served by the tick and fire late, so a restart would miss short runs. */
static bool stops_when_unneeded(const struct session *session)
{
	return session->asked.clock_period < 2 * TICK_NSEC;
}

/* Returns the bytes of the sample, or a negative number if the task is not recorded. */
static int sample(struct session_cpu *own)
{
	struct session *session = own->session;
	struct sighting seen;
	unsigned long flags;
	int size = 0;

	begin_sighting(&seen, ARMSTACK_CLOCK, current, user_mm_of(current));
	seen.value = 1 + own->periods_skipped;
	seen.interrupted = get_irq_regs();
	own->periods_skipped = 0;
	if (!records(session, current))
		return -1;
	if (armstack_enter(&flags)) {
		if (seen.interrupted)
			size = armstack_add_sample(session, &seen);
		armstack_call_recorder(session);
		armstack_leave(flags);
	}
	return size;
}

/* An old kernel goes by a time that can be a tick old, and may then leave a tick out. */
static enum hrtimer_restart on_tick(struct session_cpu *own)
{
	unsigned long now = jiffies;

	own->periods_skipped = now - own->last_tick == 2;
	own->last_tick = now;
	hrtimer_set_expires(&own->clock, ktime_add_ns(ktime_get(), 1));
	return sample(own) >= 0 ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct session_cpu *own = container_of(timer, struct session_cpu, clock);
	ktime_t period = period_of(own->session), start, end;
	u64 rest;
	int size;

	/* The kernel has moved it from a CPU that went off line. */
	if (own->cpu != raw_smp_processor_id() || !own->session->started)
		return HRTIMER_NORESTART;
	if (runs_at_every_tick(own))
		return on_tick(own);

	start = ktime_get();
	hrtimer_forward(timer, start, period);
	size = sample(own);
	if (size < 0)
		return stops_when_unneeded(own->session) ? HRTIMER_NORESTART : HRTIMER_RESTART;
	if (size && size < SMALL_SAMPLE && own->session->asked.clock_period >= LONGEST_REST)
		return HRTIMER_RESTART;
	end = ktime_get();
	rest = min_t(u64, REST_FACTOR * ktime_to_ns(ktime_sub(end, start)), LONGEST_REST);
	own->periods_skipped = hrtimer_forward(timer, ktime_add_ns(end, rest), period);
	return HRTIMER_RESTART;
}

void armstack_clock_follow(struct session *session, const struct task_struct *task)
{
	int cpu = raw_smp_processor_id();
	struct session_cpu *own = &session->cpus[cpu];
	struct hrtimer *timer = &own->clock;
	ktime_t now, due;

	if (!wants(session, ARMSTACK_CLOCK))
		return;
	/* This is the CPU's last switch. Once it is back, the timer starts on it anew. */
	if (!cpu_online(cpu)) {
		hrtimer_try_to_cancel(timer);
		return;
	}
	if (!session->started || (stops_when_unneeded(session) && !records(session, task)) ||
	    hrtimer_active(timer))
		return;
	if (runs_at_every_tick(own)) {
		own->last_tick = jiffies;
		start_timer_quietly(timer, ktime_set(0, 0), HRTIMER_MODE_ABS_PINNED);
		return;
	}
	now = ktime_get();
	hrtimer_forward(timer, now, period_of(session));
	due = hrtimer_get_expires(timer);
	if (ktime_to_ns(ktime_sub(due, now)) < LEAST_DELAY)
		due = ktime_add_ns(now, LEAST_DELAY);
	start_timer_quietly(timer, due, HRTIMER_MODE_ABS_PINNED);
}

void armstack_clocks_init(struct session *session)
{
	int cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		struct session_cpu *own = &session->cpus[cpu];

		own->session = session;
		own->cpu = cpu;
		hrtimer_init(&own->clock, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
		own->clock.function = on_timer;
		hrtimer_set_expires(&own->clock, ktime_get());
	}
}

void armstack_clocks_cancel(struct session *session)
{
	int cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++)
		hrtimer_cancel(&session->cpus[cpu].clock);
}
