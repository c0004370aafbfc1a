// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "capture/perf/ring.h"

uint32_t ring_refresh(struct ring *ring)
{
	ring->head = ring_head(ring);
	return ring->head - ring->tail;
}

void ring_consume(struct ring *ring, uint32_t size)
{
	ring->tail += size;
	__atomic_store_n((uint32_t *)&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

static uint32_t word_at(const struct ring *ring, uint32_t offset)
{
	return *(const uint32_t *)(ring->data + ((ring->tail + offset) & (ring->size - 1)));
}

uint32_t ring_next_size(const struct ring *ring)
{
	return word_at(ring, offsetof(struct perf_event_header, misc)) >> 16;
}

bool ring_next_time(const struct ring *ring, uint64_t *time)
{
	uint32_t offset;

	if (ring->head == ring->tail)
		return false;
	if (word_at(ring, 0) == PERF_RECORD_SAMPLE)
		offset = SAMPLE_TIME_OFFSET;
	else
		offset = ring_next_size(ring) - STAMP_TIME_FROM_END;
	*time = (uint64_t)word_at(ring, offset + 4) << 32 | word_at(ring, offset);
	return true;
}

void ring_copy(const struct ring *ring, void *to, uint32_t size)
{
	uint32_t start = ring->tail & (ring->size - 1), first = min_u64(size, ring->size - start);

	memcpy(to, ring->data + start, first);
	memcpy((char *)to + first, ring->data, size - first);
}

const struct perf_event_header *ring_next(const struct ring *ring)
{
	static uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
	uint32_t start = ring->tail & (ring->size - 1), size;

	if (ring->head == ring->tail)
		return NULL;
	size = ring_next_size(ring);
	if (size <= ring->size - start)
		return (const void *)(ring->data + start);
	ring_copy(ring, joined, size);
	return (const void *)joined;
}
