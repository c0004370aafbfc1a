// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "capture/perf/ring.h"
#include "capture/perf/sample.h"

int ring_map(struct ring *ring, struct event *event, size_t size)
{
	void *control;
	int error = event_map(event, size / getpagesize(), &control);

	if (!error)
		*ring = (struct ring){ .control = control,
				       .data = (char *)control + getpagesize(),
				       .size = size };
	return error;
}

uint32_t ring_refresh(struct ring *ring)
{
	ring->head = __atomic_load_n((uint32_t *)&ring->control->data_head, __ATOMIC_ACQUIRE);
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

static uint32_t next_size(const struct ring *ring)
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
		offset = next_size(ring) - STAMP_TIME_FROM_END;
	*time = (uint64_t)word_at(ring, offset + 4) << 32 | word_at(ring, offset);
	return true;
}

const struct perf_event_header *ring_next(const struct ring *ring)
{
	static uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
	uint32_t start = ring->tail & (ring->size - 1), first = ring->size - start, size;

	if (ring->head == ring->tail)
		return NULL;
	size = next_size(ring);
	if (size <= first)
		return (const void *)(ring->data + start);
	memcpy(joined, ring->data + start, first);
	memcpy((char *)joined + first, ring->data, size - first);
	return (const void *)joined;
}
