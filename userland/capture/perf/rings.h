/* SPDX-License-Identifier: GPL-2.0 */
/* Every CPU's rings, read as one stream in time order. */
#ifndef CAPTURE_PERF_RINGS_H
#define CAPTURE_PERF_RINGS_H

#include "capture/perf/event.h"
#include "capture/perf/plan.h"
#include "capture/perf/ring.h"

struct cpu_ring {
	struct ring ring;
	/* An event on the recorder itself: it outlives every target, and every CPU's absence. */
	struct event owner;
	enum ring_kind kind;
	bool has_next;
	uint64_t next_time;
};

struct rings {
	struct cpu_ring *all; /* NR_RING_KINDS for each CPU */
	int nr_cpus;
	uint32_t sample_ring_size;
	bool short_of_memory; /* that, and not the limit on locked memory, made them smaller */
	struct event clock;
	struct ring clock_ring;
	char *clock_page;
	uint64_t clock_offset; /* from CLOCK_MONOTONIC */
	uint64_t clock_step; /* or 0, if it is too small to see */
	uint64_t until; /* the last rings_collect() */
	uint64_t limit; /* records before this time can be taken */
};

/* Unless the size is exact, it settles for what free memory and the limit on locking it allow. */
void rings_open(struct rings *rings, uint32_t sample_ring_size, bool exact,
		const struct memory_budget *memory);

static inline struct cpu_ring *ring_of(const struct rings *rings, int cpu, enum ring_kind kind)
{
	return &rings->all[cpu * NR_RING_KINDS + kind];
}

/*
 * Takes in the records up to now. Unless the events have stopped, those that tie with now are left
 * until all their like have come. Returns how full the fullest ring of samples is, in bytes.
 */
uint32_t rings_collect(struct rings *rings, bool stopped);

/* Gives the ring's first record back to the kernel. */
void rings_release(struct cpu_ring *ring);

/* The ring with the earliest of those records, or NULL. *tied says if another has its time. */
struct cpu_ring *rings_earliest(const struct rings *rings, bool *tied);

/* The kernel tells of lost records only when it writes the next one: this makes it write one. */
void rings_shake(struct rings *rings);

#endif
