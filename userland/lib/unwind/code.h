/* SPDX-License-Identifier: MIT */
/* Bounded reads of target memory. Every read in the unwinder is checked by range_has(). */
#ifndef UNWIND_CODE_H
#define UNWIND_CODE_H

#include "lib/unwind/plain/words.h"
#include "lib/unwind/unwind.h"

static inline ALWAYS_INLINE bool range_has(const struct unwind_range *range, uint32_t at,
					   uint32_t size)
{
	uint32_t offset = at - range->start;

	return offset < range->size && range->size - offset >= size;
}

static inline ALWAYS_INLINE const void *range_bytes(const struct unwind_range *range, uint32_t at)
{
	return (const uint8_t *)range->bytes + (at - range->start);
}

/* ARMv5 cannot load a misaligned word, and no address may wrap. */
static inline bool range_is_usable(const struct unwind_range *range)
{
	return !(((uintptr_t)range->bytes ^ range->start) & 3) && range->size <= ~range->start;
}

/* These two give 0, which matches no pattern we look for, outside the range. */
static inline ALWAYS_INLINE uint32_t half_at(const struct unwind_range *range, uint32_t at)
{
	return range_has(range, at, 2) && !(at & 1) ? *(const target_u16 *)range_bytes(range, at) :
						      0;
}

static inline ALWAYS_INLINE uint32_t word_at(const struct unwind_range *range, uint32_t at)
{
	return range_has(range, at, 4) && !(at & 3) ? *(const target_u32 *)range_bytes(range, at) :
						      0;
}

/* The lowest address in the range that is at most distance below at. */
static inline uint32_t range_floor(const struct unwind_range *range, uint32_t at, uint32_t distance)
{
	return at - range->start > distance ? at - distance : (range->start + 3) & ~3u;
}

static inline const struct unwind_range *image_segment(const struct unwind_image *image,
						       uint32_t at)
{
	for (uint32_t i = 0; i < image->nr_segments && i < UNWIND_MAX_SEGMENTS; i++)
		if (range_has(&image->segments[i], at, 1) && range_is_usable(&image->segments[i]))
			return &image->segments[i];
	return NULL;
}

static inline ALWAYS_INLINE uint32_t bits(uint32_t word, unsigned int low, unsigned int count)
{
	return (word >> low) & ((1u << count) - 1);
}

/* The builtins would call libgcc on ARMv5. */
static inline uint32_t count_bits(uint32_t mask)
{
	uint32_t count = 0;

	for (; mask; mask &= mask - 1)
		count++;
	return count;
}

static inline ALWAYS_INLINE uint32_t lowest_bit(uint32_t mask)
{
	return 31 - (uint32_t)__builtin_clz(mask & -mask);
}

#endif
