/* SPDX-License-Identifier: GPL-2.0 */
/* What to ask of the kernel, given what the user asked and what the kernel can do. */
#ifndef CAPTURE_PERF_PLAN_H
#define CAPTURE_PERF_PLAN_H

#include "lib/perfdata/writer.h"
#include "cmd/record/options.h"
#include "lib/events/fields.h"

/* Each CPU has one ring of each kind, so that a flood of samples loses nothing but samples. */
enum ring_kind {
	RING_TASKS, /* fork, exec, exit and mmap */
	RING_SWITCHES,
	RING_SAMPLES,
	NR_RING_KINDS
};

enum role {
	ROLE_RECORDS, /* it gives no samples */
	ROLE_SAMPLES, /* each sample goes to the file */
	ROLE_WAIT_STACKS, /* a sample is the stack of the wait that it begins */
	ROLE_WAKERS,
	ROLE_OUTSIDE_WAKERS, /* those that are not being recorded: no user stack */
};

/* A kernel event, to be opened on every CPU. */
struct source {
	struct perf_event_attr attr;
	enum role role;
	enum ring_kind ring;
	bool cpu_wide; /* else it is opened for each thread, and inherited */
	unsigned int event; /* the index of the file's event that it feeds */
};

#define MAX_EVENTS 16

struct plan {
	struct perfdata_event events[MAX_EVENTS];
	unsigned int nr_events;
	struct source sources[MAX_EVENTS + 6];
	unsigned int nr_sources;
	int waits_event; /* the index of context-switches, or -1 */
	bool data_mappings;
	bool uses_module;
	bool wakeups_may_be_queued; /* then the tracepoint does not fire in the waker */
	struct trace_field woken_field, flags_field;
};

/* Exits with the reason if the request is denied or impossible. */
void make_plan(struct plan *plan, const struct record_options *options);

/* The size of the dump depends on the size of the rings, which is known later. */
void plan_stack_size(struct plan *plan, uint32_t size);

#endif
