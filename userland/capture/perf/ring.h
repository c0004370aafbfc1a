/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Reads an event's ring in place. Signal-safe, but for ring_next().
 *
 * libperf's own reader will not do: it cuts a record that wraps to the size of union perf_event,
 * which leaves stale bytes in a stack dump, and it cannot look at a record without taking it.
 */
#ifndef CAPTURE_PERF_RING_H
#define CAPTURE_PERF_RING_H

#include "lib/perfdata/record.h"

/*
 * The helper's events all have the same leading fields, because 3.0 has no PERF_SAMPLE_IDENTIFIER
 * and the id must be found before the event is known. These offsets follow from them.
 */
#define SAMPLE_TIME_OFFSET 24
#define STAMP_TIME_FROM_END 24

struct ring {
	struct perf_event_mmap_page *control;
	const char *data;
	uint32_t size;
	/* Only the low words, because old 32-bit kernels count in an unsigned long. */
	uint32_t head;
	uint32_t tail;
};

/* From the mapping of an event: a control page, and then size bytes. */
static inline void ring_init(struct ring *ring, void *mapping, size_t page_size, size_t size)
{
	*ring = (struct ring){ mapping, (char *)mapping + page_size, size, 0, 0 };
}

/* Where the kernel's records end now. It changes no memory, so it causes no copy-on-write. */
static inline uint32_t ring_head(const struct ring *ring)
{
	return __atomic_load_n((uint32_t *)&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* Takes in what the kernel has written so far, and returns how many bytes are unread. */
uint32_t ring_refresh(struct ring *ring);

/* The time of the next record; false if there is none. The event has sample_attr()'s fields. */
bool ring_next_time(const struct ring *ring, uint64_t *time);

/* The size of the next record, and its first bytes, which may wrap around the ring's end. */
uint32_t ring_next_size(const struct ring *ring);
void ring_copy(const struct ring *ring, void *to, uint32_t size);

/* The next record, or NULL. It is 4-byte aligned, and valid until the next call for any ring. */
const struct perf_event_header *ring_next(const struct ring *ring);

/* Gives size bytes back to the kernel. */
void ring_consume(struct ring *ring, uint32_t size);

#endif
