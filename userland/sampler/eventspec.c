// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/events/events.h"
#include "lib/events/fields.h"
#include "sampler/eventspec.h"
#include "sampler/log.h"

static int describe(struct event_spec *spec, const struct event_type *type)
{
	struct perfdata_event *event = &spec->request.event;
	struct trace_field address;

	if (event_describe(type->name, event))
		return log_error(errno, "cannot read the format of %s: %s; %s", type->name,
				 strerror(errno),
				 errno == ENOENT ? "load armstack.ko and mount debugfs or tracefs" :
						   "tracepoints need root");
	if (event->format) {
		snprintf(spec->name, sizeof(spec->name), "%s", type->name);
		if (trace_find_field(event->format, "address", &address))
			spec->address_offset = address.offset;
	}
	spec->is_clock = type->kind == EVENT_CLOCK;
	spec->is_fault = event->extra_fields;
	return 0;
}

static int parse_name(struct event_spec *spec)
{
	const struct event_type *type = event_type_named(spec->name);
	const char *name = spec->name;

	if (type && (type->flags & EVENT_IN_LIBRARY))
		return describe(spec, type);
	if (name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")]) {
		spec->request.event.type = PERF_TYPE_RAW;
		spec->request.event.config = strtoull(name + 1, NULL, 16);
		return 0;
	}
	if (strchr(name, ','))
		return log_error(EINVAL, "\"%s\": the library samples one event at a time", name);
	if (type && type->kind == EVENT_WAITS)
		return log_error(ENOTSUP, "%s: %s; use armstack record", name,
				 "each signal would wake the sleeper and cause the next switch");
	if (strchr(name, ':'))
		return log_error(
			ENOTSUP, "%s: %s %s; use armstack record", name,
			"a signal can fire a tracepoint in turn, so the library takes only",
			"armstack:cow and armstack:page_fault");
	return log_error(EINVAL, "unknown event \"%s\": try cpu-clock, page-faults or cycles",
			 name);
}

static int set_rate(struct event_spec *spec, const struct armstack_options *options)
{
	uint32_t frequency = options->frequency;
	uint64_t period = options->period;

	if (period && frequency)
		return log_error(EINVAL, "give a period or a frequency, not both");
	if (period > INT64_MAX)
		return log_error(EINVAL, "the period must be under 2^63");
	if (!period && !frequency) {
		if (spec->is_fault)
			period = 1;
		else
			frequency = DEFAULT_FREQUENCY;
	}
	if (spec->is_clock && frequency) {
		period = NSEC_PER_SEC / frequency;
		frequency = 0;
	}
	if (spec->is_clock && period < MIN_CLOCK_PERIOD)
		return log_error(EINVAL, "%s takes at most %u samples a second, a period of %u ns",
				 spec->name, (unsigned int)NSEC_PER_SEC / MIN_CLOCK_PERIOD,
				 MIN_CLOCK_PERIOD);
	spec->is_slowed = spec->is_clock && period < shortest_clock_period();
	spec->request.event.freq = frequency != 0;
	spec->request.event.period = spec->is_slowed ? shortest_clock_period() :
				     frequency	     ?:
						       period;
	return 0;
}

int event_spec_parse(struct event_spec *spec, const struct armstack_options *options)
{
	struct perfdata_event *event = &spec->request.event;
	int error;

	free((void *)event->format);
	memset(spec, 0, sizeof(*spec));
	snprintf(spec->name, sizeof(spec->name), "%s", options->event);
	error = parse_name(spec);
	event->name = spec->name;
	/* An event in user mode is signalled before the thread can enter a system call. */
	spec->request.user_only = !(options->flags & ARMSTACK_INCLUDE_KERNEL) && !event->format;
	return error ?: set_rate(spec, options);
}

static const char *advice(const struct event_spec *spec, int error)
{
	switch (error) {
	case EACCES:
	case EPERM:
		return spec->request.user_only ?
			       "it needs root, or kernel.perf_event_paranoid at 2 or less" :
			       "events in the kernel need root, or a lower kernel.perf_event_paranoid";
	case ENOBUFS:
		return "raise kernel.perf_event_mlock_kb or ulimit -l";
	case EMFILE:
		return "raise ulimit -n";
	case ENOSYS:
		return "the kernel needs CONFIG_PERF_EVENTS";
	case EINVAL:
		if (spec->request.event.freq)
			return "is the frequency above kernel.perf_event_max_sample_rate?";
	}
	return "this kernel or CPU cannot sample it";
}

int event_spec_explain(const struct event_spec *spec, int error)
{
	/* ARM's PMUs before the Cortex-A15 cannot tell the modes apart. */
	bool needs_kernel = spec->request.user_only && !spec->is_clock && !spec->is_fault &&
			    (error == EOPNOTSUPP || error == EPERM);

	return log_error(error, "cannot open %s: %s; %s", spec->name, strerror(error),
			 needs_kernel ? "this CPU may count only with ARMSTACK_INCLUDE_KERNEL" :
					advice(spec, error));
}
