/* SPDX-License-Identifier: GPL-2.0 */
/* From the names and rates in a request to the events of a source, whichever source it is. */
#ifndef CAPTURE_WANTED_H
#define CAPTURE_WANTED_H

#include "capture/source.h"

/* The name of the request's event with that index, or of the default one. NULL past the last. */
const char *wanted_event(const struct source_request *request, size_t index);

/* Exits if a name can be of no event. This is done before any source sees the request. */
void check_event_names(const struct source_request *request);

/* As event_describe(), but every clock is cpu-clock. */
const char *describe_wanted(const char *name, struct perfdata_event *event);

static inline bool is_software(const struct perfdata_event *event, uint64_t config)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

/*
 * Gives the event its rate, with a notice if that is not the one asked for. A source with a limit
 * of its own passes a function that lowers a frequency to it, and any other passes NULL.
 */
void settle_rate(struct perfdata_event *event, const struct source_request *request,
		 uint64_t (*usable_frequency)(uint64_t wanted));

/* Also sets waits_id and data_mappings. False if the source has it already. Exits if it is full. */
bool source_add_event(struct source *source, const struct perfdata_event *event);

#endif
