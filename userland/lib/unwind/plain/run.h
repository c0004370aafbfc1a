/* SPDX-License-Identifier: MIT */
#ifndef UNWIND_RUN_H
#define UNWIND_RUN_H

#include "lib/unwind/plain/cache.h"

/* A walk through one readable piece of a stack. */
struct run {
	struct cache_entry *entries;
	uint32_t mask, tag;
	uintptr_t copy; /* added to a stack address, it gives the place to read */
	uint32_t ceiling; /* the bytes from at.sp up to here can be read */
	struct unwind_caller at;
	struct unwind_frame *next, *end;
	struct unwind_frame *plain; /* moves past each frame whose rule was not plain */
};

/* Takes every step whose rule is cached and simple, and whose frame ends by the ceiling. */
void unwind_run(struct run *run);

static inline ALWAYS_INLINE uint32_t saved_word(uintptr_t top, uint32_t depth)
{
	return *(const target_u32 *)(top - depth);
}

static inline ALWAYS_INLINE void restore_frame_pointers(struct unwind_caller *at,
							const struct rule *rule, uintptr_t top)
{
	if (rule->r7_depth)
		at->r7 = saved_word(top, rule->r7_depth);
	if (rule->r11_depth)
		at->r11 = saved_word(top, rule->r11_depth);
}

#endif
