// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "ring.h"

int armstack_ring_create(struct ring *ring, u32 size)
{
	ring->size = size;
	ring->data = vzalloc(size + ARMSTACK_RECORD_LIMIT(size));
	return ring->data ? 0 : -ENOMEM;
}

void armstack_ring_destroy(struct ring *ring)
{
	vfree(ring->data);
}

/* How far before the last one the record at that position is. Negative if it is not to be read. */
static s32 lead_of(const struct ring *ring, u32 position, u32 last)
{
	return position == ring->collected ? -1 : last - ring_at(ring, position)->sequence;
}

/* Also gives the lead that its records must have to come before those of all other rings. */
static struct ring *earliest(struct ring *rings, u32 last, s32 *least_lead)
{
	struct ring *first = NULL;
	s32 best = -1, second = -1;
	int cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		s32 lead = lead_of(&rings[cpu], rings[cpu].tail, last);

		second = max(second, min(lead, best));
		if (lead > best) {
			best = lead;
			first = &rings[cpu];
		}
	}
	*least_lead = second + 1;
	return first;
}

/* The bytes of the records that can be copied in one piece. */
static u32 run_length(const struct ring *ring, u32 last, s32 least_lead, size_t room)
{
	u32 before_end = ring->size - (ring->tail & (ring->size - 1)), length = 0;

	while (length < before_end && lead_of(ring, ring->tail + length, last) >= least_lead) {
		u32 size = ring_at(ring, ring->tail + length)->size;

		if (size > room - length)
			break;
		length += size;
	}
	return length;
}

ssize_t armstack_rings_read(struct ring *rings, u32 last, char __user *to, size_t size)
{
	struct ring *ring;
	size_t done = 0;
	s32 least_lead;

	while ((ring = earliest(rings, last, &least_lead))) {
		u32 length = run_length(ring, last, least_lead, size - done);

		if (!length)
			return done ?: -EMSGSIZE;
		if (copy_to_user(to + done, ring_at(ring, ring->tail), length))
			return done ?: -EFAULT;
		smp_mb(); /* the bytes have been read before the writer may have them */
		WRITE_ONCE(ring->tail, ring->tail + length);
		done += length;
	}
	return done;
}
