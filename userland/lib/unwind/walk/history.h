/* SPDX-License-Identifier: MIT */
#ifndef UNWIND_HISTORY_H
#define UNWIND_HISTORY_H

#include "lib/unwind/walk/resolve.h"

/* A thread's last whole stack. It ends at capacity, so that outer frames keep their places. */
struct unwind_history {
	uint32_t capacity;
	uint32_t space;
	uint32_t first;
	uint32_t plain; /* from this frame outwards, every step used a plain rule */
	uint32_t doubt; /* frames with a lower SP have been seen under two different callers */
	uint32_t unrecorded; /* walks that were not worth remembering */
	uint32_t *marks; /* for each frame, a hash of the registers saved for it, or 0 */
	struct unwind_frame frames[];
};

/*
 * The first frame from which a walk of this stack would repeat the history, or capacity.
 * Also empties a history that belongs to another space.
 */
uint32_t unwind_history_unchanged(struct unwind_history *history, uint32_t space,
				  const struct unwind_range *stack);

static inline void copy_frames(struct unwind_frame *to, const struct unwind_frame *from,
			       uint32_t count)
{
	struct __attribute__((may_alias)) pair {
		struct unwind_frame frames[2];
	};

#pragma GCC unroll 4
	for (const struct unwind_frame *end = from + (count & ~1u); from != end; from += 2, to += 2)
		*(struct pair *)to = *(const struct pair *)from;
	if (count & 1)
		*to = *from;
}

/* A walk, as far as it went. */
struct walked {
	const struct unwind_range *stack;
	const struct unwind_frame *frames;
	uint32_t count;
	uint32_t plain; /* as in the history, but an index into these frames */
	bool shallow; /* too far from being cut to help complete a later sample */
};

/* Where the history goes on from the last frame of a cut walk, or capacity if that is unsure. */
uint32_t unwind_history_join(const struct unwind_history *history, const struct walked *walked);

/* Remembers a whole stack: the walked frames, then those of the history from rest. */
void unwind_history_record(struct unwind_history *history, const struct walked *walked,
			   uint32_t rest, bool joined);

/* lookalike.c: whether another caller could have put the same frame at the same SP. */
bool unwind_has_lookalike(struct unwinder *unwinder, const struct unwind_space *space,
			  uint32_t return_address);

#endif
