// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "capture/wanted.h"
#include "lib/events/events.h"
#include "lib/heap/names.h"

const char *wanted_event(const struct source_request *request, size_t index)
{
	static const char *const defaults[] = { "cpu-clock", "context-switches" };

	if (request->nr_events)
		return index < request->nr_events ? request->events[index] : NULL;
	return index < ARRAY_SIZE(defaults) ? defaults[index] : NULL;
}

void check_event_names(const struct source_request *request)
{
	for (size_t i = 0; i < request->nr_events; i++) {
		const char *name = request->events[i], *colon = strchr(name, ':');

		if (event_type_named(name))
			continue;
		if (!colon || strpbrk(name, "/."))
			errx(EXIT_USAGE, "'%s' is not an event: see 'armstack record --help'",
			     name);
		if (!colon[1 + strspn(colon + 1, "ukhpP")])
			errx(EXIT_USAGE,
			     "'%s': events take no modifiers, and have user and kernel frames",
			     name);
	}
}

const char *describe_wanted(const char *name, struct perfdata_event *event)
{
	const struct event_type *type = event_type_named(name);

	return event_describe(type && type->kind == EVENT_CLOCK ? "cpu-clock" : name, event);
}

/* The period is each sample's weight, so it must be the one that the timer really gives. */
static uint64_t clock_period(uint64_t period, uint64_t (*usable_frequency)(uint64_t))
{
	uint64_t wanted = NSEC_PER_SEC / period, usable, least = shortest_clock_period();

	if (period < MIN_CLOCK_PERIOD)
		errx(EXIT_USAGE, "-c counts nanoseconds of cpu-clock, and %d is the least",
		     MIN_CLOCK_PERIOD);
	usable = usable_frequency ? usable_frequency(wanted) : wanted;
	if (usable < wanted)
		period = NSEC_PER_SEC / usable;
	if (period >= least)
		return period;
	notice("cpu-clock samples at %" PRIu64
	       " Hz, below the tick rate: build the kernel with CONFIG_HIGH_RES_TIMERS",
	       (uint64_t)NSEC_PER_SEC / least);
	return least;
}

void settle_rate(struct perfdata_event *event, const struct source_request *request,
		 uint64_t (*usable_frequency)(uint64_t wanted))
{
	uint64_t frequency = request->frequency ?: DEFAULT_FREQUENCY, period = request->period;

	if (is_software(event, PERF_COUNT_SW_CPU_CLOCK)) {
		event->period = clock_period(period ?: NSEC_PER_SEC / frequency, usable_frequency);
	} else if (is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES)) {
		if (period > 1)
			notice("-c does not apply to context-switches: all are recorded");
		event->period = 1;
	} else if (event->type == PERF_TYPE_HARDWARE && !period) {
		event->freq = true;
		event->period = usable_frequency ? usable_frequency(frequency) : frequency;
	} else {
		event->period = period ?: 1;
	}
}

bool source_add_event(struct source *source, const struct perfdata_event *event)
{
	for (unsigned int i = 0; i < source->nr_events; i++)
		if (!strcmp(source->events[i].name, event->name))
			return false;
	if (source->nr_events == MAX_EVENTS)
		errx(EXIT_USAGE, "at most %d events can be recorded at once", MAX_EVENTS);

	source->events[source->nr_events++] = *event;
	if (is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES))
		source->waits_id = source->nr_events;
	if (starts_with(event->name, "armstack:") || (event->extra_fields & PERF_SAMPLE_ADDR))
		source->data_mappings = true;
	return true;
}
