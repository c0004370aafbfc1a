// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <time.h>

#include "capture/perf/probes.h"
#include "capture/perf/event.h"
#include "capture/perf/sample.h"
#include "lib/events/tracefs.h"
#include "lib/events/events.h"
#include "capture/notices.h"
#include "capture/perf/plan.h"

#define MIN_CLOCK_PERIOD 10000 /* the kernel's own floor, in ns */

static void require(const char *what, enum feature feature)
{
	if (feature_fix(feature))
		errx(1,
		     "cannot record %s without %s: %s. 'armstack check' lists all that is missing",
		     what, probes[feature].meaning, feature_fix(feature));
}

static int try_open(struct perf_event_attr attr)
{
	struct event event;
	int error = event_open(&event, &attr, 0, -1);

	event_close(&event);
	return error;
}

static struct source *add_source(struct plan *plan, const struct record_options *options,
				 enum role role, struct perf_event_attr attr)
{
	struct source *source = &plan->sources[plan->nr_sources++];

	*source = (struct source){ attr, role, RING_SAMPLES, options->all, 0 };
	source->attr.exclude_kernel = !!feature_fix(FEATURE_KERNEL_SAMPLES);
	if (role == ROLE_RECORDS)
		return source;

	source->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (attr.type == PERF_TYPE_TRACEPOINT)
		source->attr.sample_type |= PERF_SAMPLE_RAW;
	/* The kernel's walk of user frame pointers is wasted work, where it can be turned off. */
	attr = sample_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, 0);
	attr.exclude_kernel = 1;
	attr.exclude_callchain_user = 1;
	source->attr.exclude_callchain_user = !try_open(attr);
	return source;
}

/* Old kernels have no dummy event; one that counts something rare does as well. */
static struct source *add_records(struct plan *plan, const struct record_options *options,
				  enum ring_kind ring)
{
	struct source *source =
		add_source(plan, options, ROLE_RECORDS,
			   sample_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, 0));

	source->ring = ring;
	return source;
}

static void plan_tasks(struct plan *plan, const struct record_options *options)
{
	struct perf_event_attr *attr = &add_records(plan, options, RING_TASKS)->attr;

	attr->task = 1;
	attr->comm = 1;
	attr->mmap = 1;
	/* It adds the inode. If a vendor gave the bit another meaning, plain records still come. */
	attr->mmap2 = 1;
	attr->mmap2 = !try_open(*attr);

	/* Before 3.10 a record does not say whether it maps code, so data has its own event. */
	if (plan->data_mappings)
		add_records(plan, options, RING_TASKS)->attr.mmap_data = 1;
}

static void plan_wakers(struct plan *plan, const struct record_options *options)
{
	const char *fix = feature_fix(FEATURE_WAKERS);
	struct perf_event_attr attr;
	struct tracepoint wakeup;
	bool in_waker;

	fix = fix ?: find_wakeup_tracepoint(&wakeup, &in_waker);
	if (fix) {
		notice("no wakers, and waits include the time from wake-up to running: %s", fix);
		return;
	}
	if (!trace_find_field(wakeup.format, "pid", &plan->woken_field) ||
	    !trace_find_field(wakeup.format, "common_flags", &plan->flags_field))
		errx(1, "the scheduler's wake-up tracepoint has unknown fields: add --no-wakers");
	free(wakeup.format);

	plan->wakeups_may_be_queued = !in_waker;
	attr = sample_attr(PERF_TYPE_TRACEPOINT, wakeup.id, 1);
	add_source(plan, options, ROLE_WAKERS, attr);
	if (!options->all)
		add_source(plan, options, ROLE_OUTSIDE_WAKERS, attr)->cpu_wide = true;
}

static void plan_waits(struct plan *plan, const struct record_options *options)
{
	const char *denied = feature_fix(FEATURE_KERNEL_SAMPLES);

	if (denied && !options->nr_events) {
		notice("waits have no stacks or reasons: %s", denied);
	} else {
		require("context-switches", FEATURE_SWITCH_FRAMES);
		add_source(plan, options, ROLE_WAIT_STACKS,
			   sample_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1));
	}
	require("context-switches", FEATURE_SWITCH_RECORDS);
	add_records(plan, options, RING_SWITCHES)->attr.context_switch = 1;
	if (!options->no_wakers)
		plan_wakers(plan, options);
}

static uint64_t usable_frequency(uint64_t wanted)
{
	char *text = read_text("/proc/sys/kernel/perf_event_max_sample_rate");
	uint64_t limit = text ? strtoull(text, NULL, 10) : 0;

	free(text);
	if (!limit || wanted <= limit)
		return wanted;
	notice("sampling at %" PRIu64 " Hz, the limit in kernel.perf_event_max_sample_rate", limit);
	return limit;
}

/* The period is each sample's weight, so it must be the one that the timer really gives. */
static uint64_t clock_period(uint64_t period)
{
	uint64_t wanted = NSEC_PER_SEC / period, usable, least;
	struct timespec tick;

	if (period < MIN_CLOCK_PERIOD)
		errx(EXIT_USAGE, "-c counts nanoseconds of cpu-clock, and %d is the least",
		     MIN_CLOCK_PERIOD);
	usable = usable_frequency(wanted);
	if (usable < wanted)
		period = NSEC_PER_SEC / usable;

	/*
	 * A coarse timer is checked at the tick, on old kernels against a time that can be a tick
	 * old. So it fires up to two ticks late, and silently skips any shorter period.
	 */
	clock_getres(CLOCK_MONOTONIC, &tick);
	least = 5ULL * tick.tv_nsec / 2;
	if (period >= least)
		return period;
	notice("cpu-clock samples at %" PRIu64
	       " Hz, below the tick rate: build the kernel with CONFIG_HIGH_RES_TIMERS",
	       (uint64_t)NSEC_PER_SEC / least);
	return least;
}

/* Gives the event its rate. A hardware event that cannot work becomes cpu-clock. */
static void settle_rate(struct perfdata_event *event, const struct record_options *options)
{
	uint64_t frequency = options->frequency ?: DEFAULT_FREQUENCY, period = options->period;

	if (event->type == PERF_TYPE_HARDWARE && feature_fix(FEATURE_HARDWARE)) {
		notice("recording cpu-clock in place of %s: %s", event->name,
		       feature_fix(FEATURE_HARDWARE));
		*event = event_named("cpu-clock");
		period = 0;
	}

	if (is_software(event, PERF_COUNT_SW_CPU_CLOCK)) {
		event->period = clock_period(period ?: NSEC_PER_SEC / frequency);
	} else if (is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES)) {
		if (period > 1)
			notice("-c does not apply to context-switches: all are recorded");
		event->period = 1;
	} else if (event->type == PERF_TYPE_HARDWARE && !period) {
		event->freq = true;
		event->period = usable_frequency(frequency);
	} else {
		event->period = period ?: 1;
	}
}

static void plan_samples(struct plan *plan, const struct record_options *options,
			 const struct perfdata_event *event, uint64_t config)
{
	struct source *source = add_source(plan, options, ROLE_SAMPLES,
					   sample_attr(event->type, config, event->period));
	int error;

	if (event->format || is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS))
		require(event->name, FEATURE_SWITCH_FRAMES);
	if (is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN) && feature_fix(FEATURE_MINOR_FAULTS))
		errx(1, "cannot record %s: %s", event->name, feature_fix(FEATURE_MINOR_FAULTS));
	source->event = event - plan->events;
	source->attr.freq = event->freq;
	/* With this field and a fixed period, a software event ignores the period. */
	if (event->freq)
		source->attr.sample_type |= PERF_SAMPLE_PERIOD;
	source->attr.exclude_idle = is_software(event, PERF_COUNT_SW_CPU_CLOCK);

	error = try_open(source->attr);
	if (error == EACCES || error == EPERM)
		errx(1, "cannot record %s: run as root, or sysctl kernel.perf_event_paranoid=-1",
		     event->name);
	if (error)
		errx(1, "cannot record %s: this kernel or CPU does not have it (%s)", event->name,
		     strerror(error));
}

/*
 * The kernel's page-faults event can come before the fault is handled, when a stack that is growing
 * cannot be copied yet. These two come after.
 */
static void plan_handled_faults(struct plan *plan, const struct record_options *options,
				const struct perfdata_event *event)
{
	plan_samples(plan, options, event, PERF_COUNT_SW_PAGE_FAULTS_MIN);
	plan_samples(plan, options, event, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void plan_event(struct plan *plan, const struct record_options *options, const char *name)
{
	struct perfdata_event event = event_named(name);

	settle_rate(&event, options);
	for (unsigned int i = 0; i < plan->nr_events; i++)
		if (!strcmp(plan->events[i].name, event.name))
			return;
	if (plan->nr_events == MAX_EVENTS)
		errx(EXIT_USAGE, "at most %d events can be recorded at once", MAX_EVENTS);

	plan->events[plan->nr_events] = event;
	plan->uses_module |= starts_with(event.name, "armstack:");
	plan->data_mappings |= plan->uses_module || (event.extra_fields & PERF_SAMPLE_ADDR);
	if (is_software(&event, PERF_COUNT_SW_CONTEXT_SWITCHES)) {
		plan->waits_event = plan->nr_events++;
		plan_waits(plan, options);
	} else if (is_software(&event, PERF_COUNT_SW_PAGE_FAULTS) &&
		   !feature_fix(FEATURE_MINOR_FAULTS)) {
		plan_handled_faults(plan, options, &plan->events[plan->nr_events++]);
	} else {
		plan_samples(plan, options, &plan->events[plan->nr_events++], event.config);
	}
}

void make_plan(struct plan *plan, const struct record_options *options)
{
	*plan = (struct plan){ .waits_event = -1 };

	require("anything", FEATURE_PERF_EVENTS);
	require("stacks", FEATURE_USER_REGS);
	require("stacks", FEATURE_USER_STACK);
	if (options->all && feature_fix(FEATURE_SYSTEM_WIDE))
		errx(1, "cannot record the whole system: %s", feature_fix(FEATURE_SYSTEM_WIDE));

	for (size_t i = 0; i < options->nr_events; i++)
		plan_event(plan, options, options->events[i]);
	if (!options->nr_events) {
		plan_event(plan, options, "cpu-clock");
		plan_event(plan, options, "context-switches");
	}
	plan_tasks(plan, options);

	if (feature_fix(FEATURE_KERNEL_SAMPLES))
		notice("nothing that happens in the kernel is sampled: %s",
		       feature_fix(FEATURE_KERNEL_SAMPLES));
}

void plan_stack_size(struct plan *plan, uint32_t size)
{
	for (unsigned int i = 0; i < plan->nr_sources; i++) {
		struct source *source = &plan->sources[i];

		if (source->role != ROLE_RECORDS && source->role != ROLE_OUTSIDE_WAKERS)
			ask_user_stack(&source->attr, size);
	}
}
