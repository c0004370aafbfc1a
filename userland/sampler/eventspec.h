/* SPDX-License-Identifier: MIT */
/* From an event's name to what the kernel and the file need to know. Not signal-safe. */
#ifndef SAMPLER_EVENTSPEC_H
#define SAMPLER_EVENTSPEC_H

#include "capture/perf/self.h"
#include "sampler/armstack.h"

struct event_spec {
	struct self_request request;
	bool is_clock;
	bool is_slowed; /* the timers cannot give the rate that was asked */
	bool is_fault; /* it belongs to one instruction, and has an address */
	uint32_t address_offset; /* in a tracepoint's raw data */
	char name[64];
};

int event_spec_parse(struct event_spec *spec, const struct armstack_options *options);

/* Logs why the kernel would not open the event, and returns -error. */
int event_spec_explain(const struct event_spec *spec, int error);

#endif
