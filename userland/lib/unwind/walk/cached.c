// SPDX-License-Identifier: MIT
/*
 * Nearly all of a warm walk is spent in these two loops. An address is in the cache only if it
 * follows a call, and one comparison keeps all of a step's reads inside the stack.
 */
#include "lib/unwind/walk/walk.h"

/* ARM mode shifts and tests for free, and so takes fewer instructions here. */
#if defined(__thumb__) && defined(__ARM_ARCH_ISA_ARM)
#define HOT __attribute__((noinline, target("arm")))
#else
#define HOT NOINLINE
#endif

static HOT void run_plain(struct walk *walk, uint32_t tag, uint32_t ceiling)
{
	struct cache_entry *entries = walk->unwinder->cache.entries;
	uint32_t mask = walk->unwinder->cache.mask, salt = cache_salt(tag);
	uint32_t pc = walk->at.pc, sp = walk->at.sp, room = ceiling - sp;
	uintptr_t top = (uintptr_t)range_bytes(walk->stack, sp);
	struct unwind_frame *next = walk->next, *end = walk->end;

	do {
		const struct cache_entry *entry = cache_home(entries, mask, pc, salt);
		uint32_t address = entry->address, owner = entry->tag, size = entry->plain_size;

		if (address != pc || owner != tag || __builtin_sub_overflow(room, size, &room))
			break;
		next->pc = pc;
		next->sp = sp;
		sp += size;
		top += size;
		pc = saved_word(top, 4);
		if (__builtin_expect(entry->rule.saves_r7_or_r11, 0))
			restore_frame_pointers(walk, &entry->rule, top);
	} while (++next != end);
	walk->at.pc = pc;
	walk->at.sp = sp;
	walk->next = next;
}

/* For frames that hang from r7 or r11, or have arguments above the return address. */
static inline ALWAYS_INLINE void run_based_on(struct walk *walk, uint32_t tag, uint32_t ceiling,
					      uint32_t base)
{
	struct cache_entry *entries = walk->unwinder->cache.entries;
	uint32_t mask = walk->unwinder->cache.mask, salt = cache_salt(tag);
	uint32_t pc = walk->at.pc, sp = walk->at.sp;
	uintptr_t copy = (uintptr_t)range_bytes(walk->stack, sp) - sp;
	struct unwind_frame *next = walk->next;

	do {
		const struct cache_entry *entry = cache_home(entries, mask, pc, salt);
		uint32_t deepest = entry->plain_size ^ framed_size(base, 0), above;

		if (entry->address != pc || entry->tag != tag || deepest > UINT8_MAX)
			break;
		above = base == SP ? sp : base == R7 ? walk->at.r7 : walk->at.r11;
		above += (uint32_t)value_offset(entry->rule.sp);
		if (above > ceiling || above < sp + deepest || above & 3)
			break;
		next->pc = pc;
		next->sp = sp;
		sp = above;
		pc = saved_word(copy + sp, entry->rule.pc_depth);
		/* A frame that hangs from r7 has saved it, and seldom r11 too. */
		if (base == R7 && entry->rule.r7_depth &&
		    __builtin_expect(!entry->rule.r11_depth, 1))
			walk->at.r7 = saved_word(copy + sp, entry->rule.r7_depth);
		else
			restore_frame_pointers(walk, &entry->rule, copy + sp);
	} while (++next != walk->end);
	walk->at.pc = pc;
	walk->at.sp = sp;
	walk->next = next;
}

static HOT bool run_framed(struct walk *walk, uint32_t tag, uint32_t ceiling)
{
	const struct cache *cache = &walk->unwinder->cache;
	uint32_t size =
		cache_home(cache->entries, cache->mask, walk->at.pc, cache_salt(tag))->plain_size;
	const struct unwind_frame *first = walk->next;

	if (size >> 8 == framed_size(R7, 0) >> 8)
		run_based_on(walk, tag, ceiling, R7);
	else if (size >> 8 == framed_size(R11, 0) >> 8)
		run_based_on(walk, tag, ceiling, R11);
	else if (size >> 8 == framed_size(SP, 0) >> 8)
		run_based_on(walk, tag, ceiling, SP);
	if (walk->next == first)
		return false;
	walk->plain = walk->next;
	return true;
}

void unwind_walk_cached(struct walk *walk, uint32_t ceiling)
{
	uint32_t tag = cache_tag(walk->request->space->id, KEY_RETURN | KEY_IN_SPACE);
	const struct unwind_range *stack = walk->stack;

	/* So that SP plus a depth cannot wrap. */
	if (ceiling > UINT32_MAX - UINT8_MAX)
		ceiling = UINT32_MAX - UINT8_MAX;
	if (!range_has(stack, walk->at.sp, 4) || ceiling <= walk->at.sp)
		return;
	if (ceiling > stack->start + stack->size)
		ceiling = stack->start + stack->size;
	if (ceiling - walk->at.sp >= FRAMED)
		ceiling = walk->at.sp + FRAMED - 4;
	do
		run_plain(walk, tag, ceiling);
	while (walk->next != walk->end && run_framed(walk, tag, ceiling) &&
	       walk->next != walk->end);
}
