/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The events that can be recorded, by name. It needs only libc. */
#ifndef EVENTS_EVENTS_H
#define EVENTS_EVENTS_H

#include "lib/perfdata/record.h"

#define DEFAULT_FREQUENCY 1000
/* The kernel's timer takes no shorter period, and would not say so. In nanoseconds. */
#define MIN_CLOCK_PERIOD 10000

/* What a sample's weight means. */
enum event_kind {
	EVENT_COUNT,
	EVENT_CLOCK,
	EVENT_WAITS,
	EVENT_COW,
	EVENT_FAULTS,
};

#define EVENT_HAS_ADDRESS 1
#define EVENT_IN_LIBRARY 2 /* libarmstack samples it too */

struct event_type {
	const char *name, *alias;
	uint32_t type, config; /* perf's numbers, which a recording uses whatever its source */
	unsigned int flags;
	enum event_kind kind;
};

/* By name or alias. NULL for any other tracepoint, as for what is no event. */
const struct event_type *event_type_named(const char *name);

/* By perf's numbers. NULL for a tracepoint, and for what armstack does not record. */
const struct event_type *event_type_of(uint32_t type, uint64_t config);

/*
 * Fills in all but the rate; a tracepoint's format is on the heap. Returns NULL, or else what
 * would make the event available, and sets errno.
 */
const char *event_describe(const char *name, struct perfdata_event *event);

/* The shortest period that this kernel's timers keep to, in nanoseconds. */
uint64_t shortest_clock_period(void);

/* tracefs.c */

/* The same as event_describe(), for "subsystem:tracepoint". */
const char *tracepoint_describe(const char *name, struct perfdata_event *event);

/* The formats of the tracepoints among the events, as perf wants them; NULL if there are none. */
void *make_tracing_data(const struct perfdata_event *events, unsigned int nr, size_t *size);

#endif
