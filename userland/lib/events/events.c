// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "lib/events/events.h"

#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config
#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define MODULE PERF_TYPE_TRACEPOINT, 0, EVENT_IN_LIBRARY
#define FAULT (EVENT_HAS_ADDRESS | EVENT_IN_LIBRARY)

static const struct event_type types[] = {
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), EVENT_IN_LIBRARY, EVENT_CLOCK },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK), EVENT_IN_LIBRARY, EVENT_CLOCK },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), 0, EVENT_WAITS },
	{ "page-faults", NULL, SOFTWARE(PAGE_FAULTS), FAULT, EVENT_COUNT },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), FAULT, EVENT_COUNT },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), FAULT, EVENT_COUNT },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), EVENT_HAS_ADDRESS, EVENT_COUNT },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), 0, EVENT_COUNT },
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), EVENT_IN_LIBRARY, EVENT_COUNT },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), EVENT_IN_LIBRARY, EVENT_COUNT },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES), EVENT_IN_LIBRARY, EVENT_COUNT },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), EVENT_IN_LIBRARY, EVENT_COUNT },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), EVENT_IN_LIBRARY,
	  EVENT_COUNT },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), EVENT_IN_LIBRARY, EVENT_COUNT },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), EVENT_IN_LIBRARY, EVENT_COUNT },
	{ "stalled-cycles-frontend", NULL, HARDWARE(STALLED_CYCLES_FRONTEND), 0, EVENT_COUNT },
	{ "stalled-cycles-backend", NULL, HARDWARE(STALLED_CYCLES_BACKEND), 0, EVENT_COUNT },
	{ "armstack:cow", "cow", MODULE, EVENT_COW },
	{ "armstack:page_fault", "faults", MODULE, EVENT_FAULTS },
};

const struct event_type *event_type_named(const char *name)
{
	for (const struct event_type *type = types; type < types + ARRAY_SIZE(types); type++)
		if (!strcmp(name, type->name) || (type->alias && !strcmp(name, type->alias)))
			return type;
	return NULL;
}

const struct event_type *event_type_of(uint32_t type, uint64_t config)
{
	for (size_t i = 0; type != PERF_TYPE_TRACEPOINT && i < ARRAY_SIZE(types); i++)
		if (types[i].type == type && types[i].config == config)
			return &types[i];
	return NULL;
}

const char *event_describe(const char *name, struct perfdata_event *event)
{
	const struct event_type *type = event_type_named(name);

	if (!type || type->type == PERF_TYPE_TRACEPOINT)
		return tracepoint_describe(type ? type->name : name, event);
	*event = (struct perfdata_event){
		.name = type->name,
		.type = type->type,
		.config = type->config,
		.extra_fields = type->flags & EVENT_HAS_ADDRESS ? PERF_SAMPLE_ADDR : 0,
	};
	return NULL;
}

/*
 * A coarse timer is checked at the tick, on old kernels against a time that can be a tick old.
 * So it fires up to two ticks late, and silently skips any shorter period.
 */
uint64_t shortest_clock_period(void)
{
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC, &tick);
	return 5ULL * tick.tv_nsec / 2;
}
