/* SPDX-License-Identifier: GPL-2.0 */
/* The names that -e takes. */
#ifndef EVENTS_EVENTS_H
#define EVENTS_EVENTS_H

#include "lib/perfdata/writer.h"

/* Everything but the rate. Exits if the name is unknown, or is of a tracepoint that is absent. */
struct perfdata_event event_named(const char *name);

static inline bool is_software(const struct perfdata_event *event, uint64_t config)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

/* The formats of the tracepoints among the events, as perf wants them; NULL if there are none. */
void *make_tracing_data(const struct perfdata_event *events, unsigned int nr, size_t *size);

#endif
