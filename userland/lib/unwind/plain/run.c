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

struct cursor {
	struct cache_entry *entries;
	uint32_t mask, tag, room, pc, sp;
	uintptr_t below;
	struct unwind_frame *next;
};

/* Steps until it has left a frame that saved r7 or r11, and gives its rule; or else gives NULL. */
static inline ALWAYS_INLINE const struct cache_entry *step_to_saved(struct cursor *at)
{
	const struct cache_entry *entry;
#if defined(__arm__) && (!defined(__thumb__) || defined(__thumb2__))
	/* The loop below. Compilers load a word at a time, and take a quarter more instructions. */
	register uint32_t pc __asm__("r0") = at->pc;
	register uint32_t sp __asm__("r1") = at->sp;

	__asm__("1:	add	%[entry], r0, %[tag], lsr #10\n"
		"	and	%[entry], %[mask], %[entry], lsl #4\n"
		"	add	%[entry], %[entries], %[entry]\n"
		"	ldmia	%[entry], {r2, r3, ip}\n"
		"	cmp	r2, r0\n"
#ifdef __thumb2__
		"	it	eq\n"
#endif
		"	cmpeq	r3, %[tag]\n"
		"	bne	2f\n"
		"	subs	%[room], %[room], ip\n"
		"	bcc	2f\n"
		"	stmia	%[next]!, {r0, r1}\n"
		"	add	r1, r1, ip\n"
		"	ldr	r0, [%[below], r1]\n"
		"	ldrh	r2, [%[entry], %[depths]]\n"
		"	cmp	r2, #0\n"
		"	beq	1b\n"
		"	b	3f\n"
		"2:	mov	%[entry], #0\n"
		"3:"
		: "+&r"(pc),
		  "+&r"(sp), [entry] "=&r"(entry), [room] "+&r"(at->room), [next] "+&r"(at->next)
		: [entries] "r"(at->entries), [mask] "r"(at->mask), [tag] "r"(at->tag),
		  [below] "r"(at->below),
		  [depths] "i"(offsetof(struct cache_entry, as.rule.r7_depth))
		: "r2", "r3", "ip", "cc", "memory");
	at->pc = pc;
	at->sp = sp;
#else
	do {
		entry = cache_home(at->entries, at->mask, at->pc, at->tag);
		if (entry->address != at->pc || entry->tag != at->tag ||
		    entry->plain_size > at->room)
			return NULL;
		at->room -= entry->plain_size;
		at->next->pc = at->pc;
		at->next->sp = at->sp;
		at->next++;
		at->sp += entry->plain_size;
		at->pc = *(const target_u32 *)(at->below + at->sp);
	} while (!entry->as.rule.r7_depth && !entry->as.rule.r11_depth);
#endif
	return entry;
}

static HOT void run_plain(struct run *run)
{
	struct cursor at = { run->entries, run->mask,  run->tag,      room_for_frames(run),
			     run->at.pc,   run->at.sp, run->copy - 4, run->next };
	const struct cache_entry *entry;

	while ((entry = step_to_saved(&at)))
		restore_frame_pointers(&run->at, &entry->as.rule, at.below + at.sp + 4);
	run->at.pc = at.pc;
	run->at.sp = at.sp;
	run->next = at.next;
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
