// SPDX-License-Identifier: MIT
/*
 * Nearly all of a warm walk is spent in these two loops. An address is in the cache only if it
 * follows a call, and one comparison keeps all of a step's reads inside the stack.
 */
#include "lib/unwind/plain/run.h"

/* Each frame takes at least a word, so a ceiling this near also keeps the frames within theirs. */
static inline ALWAYS_INLINE uint32_t room_for_frames(const struct run *run)
{
	uint32_t room = run->ceiling - run->at.sp, count = (uint32_t)(run->end - run->next);

	return room / 4 > count ? 4 * count : room;
}

static HOT void run_plain(struct run *run)
{
	struct cache_entry *entries = run->entries;
	uint32_t mask = run->mask, tag = run->tag, room = room_for_frames(run);
	uint32_t pc = run->at.pc, sp = run->at.sp;
	uintptr_t below = run->copy - 4;
	struct unwind_frame *next = run->next;

	for (;;) {
		const struct cache_entry *entry = cache_home(entries, mask, pc, tag);
		uint32_t address = entry->address, owner = entry->tag, size = entry->plain_size;

		if (address != pc || owner != tag)
			break;
		SEPARATE(size);
		if (size > room)
			break;
		room -= size;
		next->pc = pc;
		next->sp = sp;
		next++;
		sp += size;
		pc = *(const target_u32 *)(below + sp);
		if (__builtin_expect(entry->as.rule.r7_depth || entry->as.rule.r11_depth, 0))
			restore_frame_pointers(&run->at, &entry->as.rule, run->copy + sp);
	}
	run->at.pc = pc;
	run->at.sp = sp;
	run->next = next;
}

/* For frames that hang from r7 or r11, or have arguments above the return address. */
static inline ALWAYS_INLINE void run_based_on(struct run *run, uint32_t base)
{
	struct cache_entry *entries = run->entries;
	uint32_t mask = run->mask, tag = run->tag, ceiling = run->ceiling;
	uint32_t pc = run->at.pc, sp = run->at.sp;
	uintptr_t copy = run->copy;
	struct unwind_frame *next = run->next;

	do {
		const struct cache_entry *entry = cache_home(entries, mask, pc, tag);
		const struct rule *rule = &entry->as.rule;
		uint32_t deepest = entry->plain_size ^ framed_size(base, 0), above;

		if (entry->address != pc || entry->tag != tag || deepest > MAX_DEPTH)
			break;
		above = base == SP ? sp : base == R7 ? run->at.r7 : run->at.r11;
		above += (uint32_t)value_offset(rule->sp);
		if (above > ceiling || above < sp + deepest || above & 3)
			break;
		next->pc = pc;
		next->sp = sp;
		sp = above;
		pc = saved_word(copy + sp, rule->pc_depth);
		/* A frame that hangs from r7 has saved it, and seldom r11 too. */
		if (base == R7 && rule->r7_depth && __builtin_expect(!rule->r11_depth, 1))
			run->at.r7 = saved_word(copy + sp, rule->r7_depth);
		else
			restore_frame_pointers(&run->at, rule, copy + sp);
	} while (++next != run->end);
	run->at.pc = pc;
	run->at.sp = sp;
	run->next = next;
}

static HOT void run_framed(struct run *run, uint32_t size)
{
	if (size >> 8 == framed_size(R7, 0) >> 8)
		run_based_on(run, R7);
	else if (size >> 8 == framed_size(R11, 0) >> 8)
		run_based_on(run, R11);
	else if (size >> 8 == framed_size(SP, 0) >> 8)
		run_based_on(run, SP);
}

void unwind_run(struct run *run)
{
	const struct unwind_frame *before;

	/* So that SP plus a depth cannot wrap. */
	if (run->ceiling > ~(uint32_t)MAX_DEPTH)
		run->ceiling = ~(uint32_t)MAX_DEPTH;
	if (run->ceiling <= run->at.sp || run->at.sp & 3)
		return;
	if (run->ceiling - run->at.sp >= FRAMED)
		run->ceiling = run->at.sp + FRAMED - 4;
	do {
		const struct cache_entry *entry;

		before = run->next;
		run_plain(run);
		entry = cache_home(run->entries, run->mask, run->at.pc, run->tag);
		if (entry->address != run->at.pc || entry->plain_size == NOT_PLAIN ||
		    run->next == run->end)
			return;
		if (entry->plain_size >= FRAMED) {
			before = run->next;
			run_framed(run, entry->plain_size);
			if (run->next != before)
				run->plain = run->next;
		} else if (entry->plain_size > run->ceiling - run->at.sp) {
			return;
		}
	} while (run->next != before);
}
