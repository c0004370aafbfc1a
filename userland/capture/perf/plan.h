/* SPDX-License-Identifier: GPL-2.0 */
/* What to ask of the kernel, given what the user asked and what the kernel can do. */
#ifndef CAPTURE_PERF_PLAN_H
#define CAPTURE_PERF_PLAN_H

#include "capture/source.h"
#include "lib/events/fields.h"

/* Each CPU has one ring of each kind, so that a flood of samples loses nothing but samples. */
enum ring_kind {
	RING_TASKS, /* fork, exec, exit and mmap */
	RING_SWITCHES,
	RING_SAMPLES,
	NR_RING_KINDS
};

/* A kernel event, to be opened on every CPU. */
struct planned_event {
	struct perf_event_attr attr;
	enum record_type samples; /* what they become; RECORD_NONE if it gives only other records */
	enum ring_kind ring;
	bool cpu_wide; /* else it is opened for each thread, and inherited */
	uint64_t id; /* of the recording's event that it feeds */
};

struct plan {
	const struct source_request *request;
	struct source *source;
	struct planned_event events[MAX_EVENTS + 6];
	unsigned int nr_events;
	bool has_dumps; /* of the user stack; else there is only the kernel's callchain */
	bool chain_has_pc; /* its user part begins with the PC, and not with a caller */
	bool uses_module;
	bool wakeups_may_be_queued; /* then the tracepoint does not fire in the waker */
	struct trace_field woken_field, flags_field;
};

/* As in struct source_ops. */
const char *plan_obstacle(const struct source_request *request);

/* Fills in the source's events too. Exits with the reason if it is denied or impossible. */
void make_plan(struct plan *plan, const struct source_request *request, struct source *source);

/* The size of the dump depends on the size of the rings, which is known later. */
void plan_stack_size(struct plan *plan, uint32_t size);

#endif
