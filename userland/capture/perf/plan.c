// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>

#include "capture/advice.h"
#include "capture/perf/chain.h"
#include "capture/perf/event.h"
#include "capture/perf/hotplug.h"
#include "capture/perf/plan.h"
#include "capture/perf/probes.h"
#include "capture/perf/sample.h"
#include "capture/wanted.h"
#include "lib/events/events.h"
#include "lib/heap/names.h"

static const char *lack_of(const char *what, enum feature_id id)
{
	struct feature feature;

	probe_feature(id, &feature);
	if (!feature.fix)
		return NULL;
	return name_printf(
		"cannot record %s without %s: %s. 'armstack check' lists all that is missing", what,
		feature.meaning, feature.fix);
}

static const char *refusal(const char *what, const char *fix)
{
	return fix ? name_printf("cannot record %s: %s", what, fix) : NULL;
}

static const char *dumps_fix(void)
{
	return feature_fix(FEATURE_USER_REGS) ?: feature_fix(FEATURE_USER_STACK);
}

static const char *event_obstacle(const char *name)
{
	const struct event_type *type = event_type_named(name);
	enum event_kind kind = type ? type->kind : EVENT_COUNT;
	struct perfdata_event event;
	const char *fix = NULL;

	if (kind == EVENT_COW || kind == EVENT_FAULTS)
		fix = feature_fix(kind == EVENT_COW ? FEATURE_COW : FEATURE_FAULTS);
	fix = fix ?: describe_wanted(name, &event);
	if (fix)
		return refusal(type ? type->name : name, fix);
	free((void *)event.format);

	if (kind == EVENT_WAITS)
		return lack_of(event.name, FEATURE_SWITCH_FRAMES) ?:
			       lack_of(event.name, FEATURE_SWITCH_RECORDS);
	if (event.type == PERF_TYPE_TRACEPOINT || is_software(&event, PERF_COUNT_SW_CPU_MIGRATIONS))
		return lack_of(event.name, FEATURE_SWITCH_FRAMES);
	/* See dummy_attr(). A kernel with dumps but not that patch is so by its owner's choice. */
	if (event.type == PERF_TYPE_SOFTWARE && kind != EVENT_CLOCK && hotplug_is_a_danger() &&
	    dumps_fix())
		return refusal(event.name, HOTPLUG_FIX);
	if (is_software(&event, PERF_COUNT_SW_PAGE_FAULTS_MIN))
		return refusal(event.name, feature_fix(FEATURE_MINOR_FAULTS));
	return NULL;
}

const char *plan_obstacle(const struct source_request *request)
{
	const char *obstacle = lack_of("anything", FEATURE_PERF_EVENTS);

	if (!obstacle && request->all)
		obstacle = refusal("the whole system", feature_fix(FEATURE_SYSTEM_WIDE));
	/* Of the default events, the plan takes what it can. */
	for (size_t i = 0; !obstacle && i < request->nr_events; i++)
		obstacle = event_obstacle(request->events[i]);
	return obstacle;
}

static int try_open(struct perf_event_attr attr)
{
	struct event event;
	int error = event_open(&event, &attr, 0, -1);

	event_close(&event);
	return error;
}

/*
 * Old kernels have no dummy event; one that counts something rare does as well. The oldest free the
 * table of such events under a thread whose CPU is going down, and keep no clock in that table.
 */
static struct perf_event_attr dummy_attr(void)
{
	struct perf_event_attr attr =
		sample_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, 0);

	if (hotplug_is_a_danger())
		attr.config = PERF_COUNT_SW_TASK_CLOCK;
	attr.exclude_kernel = !!feature_fix(FEATURE_KERNEL_SAMPLES);
	return attr;
}

static struct planned_event *add_records(struct plan *plan, enum ring_kind ring)
{
	plan->events[plan->nr_events] = (struct planned_event){ dummy_attr(), .ring = ring,
								.cpu_wide = plan->request->all };
	return &plan->events[plan->nr_events++];
}

static struct planned_event *add_samples(struct plan *plan, enum record_type samples,
					 const struct perfdata_event *event)
{
	struct planned_event *planned = add_records(plan, RING_SAMPLES);
	struct perf_event_attr *attr = &planned->attr;
	bool wants_chain;

	attr->exclude_callchain_user = 1;
	attr->exclude_callchain_user = !try_open(*attr);
	attr->type = event->type;
	attr->config = event->config;
	attr->sample_period = event->period;
	attr->sample_type |= event->extra_fields;
	/* With a dump, the kernel's walk of user frame pointers is wasted work. */
	wants_chain = !plan->has_dumps && user_chain_is_safe(attr);
	if (wants_chain) {
		attr->exclude_callchain_user = 0;
		plan->chain_has_pc = !feature_fix(FEATURE_USER_PC);
	}
	if (plan->has_dumps || wants_chain || attr->exclude_callchain_user)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	planned->samples = samples;
	planned->id = plan->source->nr_events;
	return planned;
}

static void plan_tasks(struct plan *plan)
{
	struct perf_event_attr *attr = &add_records(plan, RING_TASKS)->attr;

	attr->task = 1;
	attr->comm = 1;
	attr->mmap = 1;
	/* It adds the inode. If a vendor gave the bit another meaning, plain records still come. */
	attr->mmap2 = 1;
	attr->mmap2 = !try_open(*attr);

	/* Before 3.10 a record does not say whether it maps code, so data has its own event. */
	if (plan->source->data_mappings)
		add_records(plan, RING_TASKS)->attr.mmap_data = 1;
}

static void plan_wakers(struct plan *plan)
{
	struct perfdata_event wakeups;
	const char *fix = feature_fix(FEATURE_WAKERS) ?: describe_wakeups(&wakeups);

	if (fix) {
		notice("no wakers, and waits include the time from wake-up to running: %s", fix);
		return;
	}
	if (!trace_find_field(wakeups.format, "pid", &plan->woken_field) ||
	    !trace_find_field(wakeups.format, "common_flags", &plan->flags_field))
		errx(1, "the scheduler's wake-up tracepoint has unknown fields: add --no-wakers");
	free((void *)wakeups.format);

	plan->wakeups_may_be_queued = !strcmp(wakeups.name, "sched:sched_wakeup");
	wakeups.period = 1;
	add_samples(plan, RECORD_WAKEUP, &wakeups);
	if (!plan->request->all)
		add_samples(plan, RECORD_OUTSIDE_WAKEUP, &wakeups)->cpu_wide = true;
}

static void plan_waits(struct plan *plan, const struct perfdata_event *event)
{
	const char *denied = feature_fix(FEATURE_KERNEL_SAMPLES);

	if (denied)
		notice("waits have no stacks or reasons: %s", denied);
	else
		add_samples(plan, RECORD_WAIT_STACK, event);
	add_records(plan, RING_SWITCHES)->attr.context_switch = 1;
	if (!plan->request->no_wakers)
		plan_wakers(plan);
}

static uint64_t usable_frequency(uint64_t wanted)
{
	uint64_t limit = read_number("/proc/sys/kernel/perf_event_max_sample_rate");

	if (!limit || wanted <= limit)
		return wanted;
	notice("sampling at %" PRIu64 " Hz, the limit in kernel.perf_event_max_sample_rate", limit);
	return limit;
}

/* With its rate. A hardware event that cannot work becomes cpu-clock. */
static struct perfdata_event event_named(const char *name, struct source_request request)
{
	struct perfdata_event event;
	const char *obstacle = refusal(name, describe_wanted(name, &event));

	if (obstacle)
		errx(1, "%s", obstacle);
	if (event.type == PERF_TYPE_HARDWARE && feature_fix(FEATURE_HARDWARE)) {
		notice("recording cpu-clock in place of %s: %s", event.name,
		       feature_fix(FEATURE_HARDWARE));
		event_describe("cpu-clock", &event);
		request.period = 0;
	}
	settle_rate(&event, &request, usable_frequency);
	return event;
}

static void plan_samples(struct plan *plan, const struct perfdata_event *event, uint64_t config)
{
	struct perf_event_attr *attr = &add_samples(plan, RECORD_SAMPLE, event)->attr;
	int error;

	attr->config = config;
	attr->freq = event->freq;
	/* With this field and a fixed period, a software event ignores the period. */
	if (event->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	attr->exclude_idle = is_software(event, PERF_COUNT_SW_CPU_CLOCK);

	error = try_open(*attr);
	if (error == EACCES || error == EPERM)
		errx(1, "cannot record %s: run as root, or sysctl kernel.perf_event_paranoid=-1",
		     event->name);
	if (error)
		errx(1, "cannot record %s: this kernel or CPU does not have it (%s)", event->name,
		     strerror(error));
}

/* Without leave to sample the kernel, waits can still be timed. */
static const char *waits_fix(void)
{
	if (feature_fix(FEATURE_SWITCH_RECORDS) || feature_fix(FEATURE_KERNEL_SAMPLES))
		return feature_fix(FEATURE_SWITCH_RECORDS);
	return feature_fix(FEATURE_SWITCH_FRAMES);
}

static void plan_event(struct plan *plan, const char *name)
{
	struct perfdata_event event = event_named(name, *plan->request);

	if (is_software(&event, PERF_COUNT_SW_CONTEXT_SWITCHES) && waits_fix()) {
		notice("waits are not recorded: %s", module_or(waits_fix()));
		return;
	}
	if (!source_add_event(plan->source, &event))
		return;
	plan->uses_module |= starts_with(event.name, "armstack:");
	if (is_software(&event, PERF_COUNT_SW_CONTEXT_SWITCHES)) {
		plan_waits(plan, &event);
	} else if (is_software(&event, PERF_COUNT_SW_PAGE_FAULTS) &&
		   !feature_fix(FEATURE_MINOR_FAULTS)) {
		/*
		 * The kernel's page-faults event can come before the fault is handled, when a stack
		 * that is growing cannot be copied yet. These two come after.
		 */
		plan_samples(plan, &event, PERF_COUNT_SW_PAGE_FAULTS_MIN);
		plan_samples(plan, &event, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	} else {
		plan_samples(plan, &event, event.config);
	}
}

void make_plan(struct plan *plan, const struct source_request *request, struct source *source)
{
	const char *name;

	*plan = (struct plan){ .request = request, .source = source, .has_dumps = !dumps_fix() };
	if (!plan->has_dumps)
		notice("this kernel cannot dump user stacks, so they have only the running function, and callers in code built with -marm -mapcs-frame: %s",
		       module_or(dumps_fix()));
	for (size_t i = 0; (name = wanted_event(request, i)); i++)
		plan_event(plan, name);
	plan_tasks(plan);

	if (feature_fix(FEATURE_KERNEL_SAMPLES))
		notice("nothing that happens in the kernel is sampled: %s",
		       feature_fix(FEATURE_KERNEL_SAMPLES));
}

void plan_stack_size(struct plan *plan, uint32_t size)
{
	plan->source->stack_size = size;
	for (unsigned int i = 0; size && i < plan->nr_events; i++)
		if (plan->events[i].samples && plan->events[i].samples != RECORD_OUTSIDE_WAKEUP)
			ask_user_stack(&plan->events[i].attr, size);
}
