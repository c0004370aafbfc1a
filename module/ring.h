/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's records. User space never sees this memory: it gets copies. A record is always in one
 * piece, so it may reach past the ring's end, into room that is there for that.
 */
#ifndef ARMSTACK_RING_H
#define ARMSTACK_RING_H

#include <linux/cache.h>

#include "abi.h"
#include "compat/tasks.h"

struct ring {
	void *data;
	u32 size;
	/* The writer's, under its CPU's lock. */
	u32 head;
	u32 lost;
	bool gap;
	/* The reader's. */
	u32 tail;
	u32 collected; /* the head, when it last looked */
} ____cacheline_aligned;

static inline u32 ring_used(const struct ring *ring)
{
	return ring->head - READ_ONCE(ring->tail);
}

static inline struct armstack_record *ring_at(const struct ring *ring, u32 position)
{
	return ring->data + (position & (ring->size - 1));
}

int armstack_ring_create(struct ring *ring, u32 size);
void armstack_ring_destroy(struct ring *ring);

/* Copies whole records up to that sequence number, in its order. Returns the bytes, or an error. */
ssize_t armstack_rings_read(struct ring *rings, u32 last, char __user *to, size_t size);

#endif
