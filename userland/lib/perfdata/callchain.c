// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "lib/perfdata/record.h"

#define FRAMES_PER_ROUND 8

/* A return address is stored minus 1. With a bit field, that takes two instructions. */
static inline uint32_t entry_of(const struct unwind_frame *frame)
{
	union {
		uint32_t address;
		uint32_t lowest_bit : 1;
	} entry = { frame->pc };

	entry.lowest_bit = unwind_frame_is_exact(frame);
	return entry.address - 1;
}

/* Unrolled, because it is a large part of the cost of a deep sample. */
static void store_frames(uint64_t *entries, const struct unwind_frame *frames, uint32_t count)
{
	for (; count >= FRAMES_PER_ROUND;
	     count -= FRAMES_PER_ROUND, entries += FRAMES_PER_ROUND, frames += FRAMES_PER_ROUND)
#pragma GCC unroll 8
		for (int i = 0; i < FRAMES_PER_ROUND; i++) {
			entries[i] = entry_of(&frames[i]);
			/* Otherwise the compiler interleaves the frames, and runs out of registers. */
			__asm__ volatile("" : : : "memory");
		}
	while (count--)
		entries[count] = entry_of(&frames[count]);
}

void perfdata_copy_callchain(uint64_t *to, const struct perfdata_record *record)
{
	uint32_t nr_ready = record->nr - record->nr_frames;

	if (nr_ready == 1)
		*to = *record->callchain;
	else if (nr_ready)
		memcpy(to, record->callchain, nr_ready * sizeof(*to));
	store_frames(to + nr_ready, record->frames, record->nr_frames);
}

uint32_t perfdata_copy_java(uint64_t *to, struct java_merge *java,
			    const struct unwind_frame *frames, uint32_t nr_frames)
{
	uint32_t top = nr_frames > 1  ? unwind_frame_sp(frames + 1) :
		       java->is_whole ? UINT32_MAX :
					0;
	uint32_t count = 0;

	for (; java->next < java->end && java->next->sp < top; java->next++)
		if (java->next->sp >= unwind_frame_sp(frames))
			to[count++] = PERFDATA_LABEL_BASE + perfdata_java_label(java->next->method);
	return count;
}
