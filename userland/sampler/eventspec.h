/* SPDX-License-Identifier: MIT */
/* From an event's name to what the kernel and the file need to know. Not signal-safe. */
#ifndef SAMPLER_EVENTSPEC_H
#define SAMPLER_EVENTSPEC_H

#include "lib/perfdata/writer.h"
#include "sampler/armstack.h"

#define MAX_FORMAT 2048

struct event_spec {
	struct perf_event_attr attr;
	struct perfdata_event description;
	bool is_clock;
	bool is_slowed; /* the timers cannot give the rate that was asked */
	bool is_fault; /* it belongs to one instruction, and has an address */
	uint32_t address_offset; /* in a tracepoint's raw data */
	char name[64];
	char format[MAX_FORMAT];
	char tracing_data[MAX_FORMAT + 128];
	size_t tracing_data_size;
};

int event_spec_parse(struct event_spec *spec, const struct armstack_options *options);

/* Logs why the kernel would not open the event, and returns -error. */
int event_spec_explain(const struct event_spec *spec, int error);

#endif
