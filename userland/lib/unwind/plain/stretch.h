/* SPDX-License-Identifier: MIT */
/*
 * Samples fall on ever new instructions, but neighbours mostly have the same rule. So one cache entry
 * can stand for any of the instructions in a stretch: 64 aligned bytes of code.
 */
#ifndef UNWIND_STRETCH_H
#define UNWIND_STRETCH_H

#include "lib/unwind/plain/cache.h"

#define STRETCH_SIZE 64

static inline uint32_t stretch_bit(uint32_t pc)
{
	return 1u << (pc % STRETCH_SIZE / 2);
}

/* Each takes any address in the stretch, with the Thumb bit, and the id of its file. */

/* The rule at that very address, or NULL. It moves no entry. */
const struct rule *unwind_stretch_find(const struct cache *cache, uint32_t file, uint32_t pc);

/* A bit for each halfword that is known to have this rule. */
uint32_t unwind_stretch_halfwords(const struct cache *cache, uint32_t file, uint32_t pc,
				  const struct rule *rule);

void unwind_stretch_add(struct cache *cache, uint32_t file, uint32_t pc, const struct rule *rule,
			uint32_t halfwords);

#endif
