/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads an event's ring in place.
 *
 * libperf's own reader will not do: it cuts a record that wraps to the size of union perf_event,
 * which leaves stale bytes in a stack dump, and it cannot look at a record without taking it.
 */
#ifndef CAPTURE_PERF_RING_H
#define CAPTURE_PERF_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include "capture/perf/event.h"

struct ring {
	struct perf_event_mmap_page *control;
	const char *data;
	uint32_t size;
	/* Only the low words, because old 32-bit kernels count in an unsigned long. */
	uint32_t head;
	uint32_t tail;
};

int ring_map(struct ring *ring, struct event *event, size_t size);

/* Takes in what the kernel has written so far, and returns how many bytes are unread. */
uint32_t ring_refresh(struct ring *ring);

/* The time of the next record; false if there is none. The event has sample_attr()'s fields. */
bool ring_next_time(const struct ring *ring, uint64_t *time);

/* The next record, or NULL. It is 4-byte aligned, and valid until the next call for any ring. */
const struct perf_event_header *ring_next(const struct ring *ring);

/* Gives size bytes back to the kernel. */
void ring_consume(struct ring *ring, uint32_t size);

#endif
