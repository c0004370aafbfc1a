// SPDX-License-Identifier: MIT
/*
 * Rules carry r7 and r11 only. Assembly may hold its frame or its return address in another saved
 * register during a call, so that one is traced through the inner frames when it is needed.
 */
#include "lib/unwind/walk/walk.h"

/* Where the frame keeps its caller's register: see unwind_find_saved_registers(). */
static NOINLINE uint32_t place_of(const struct walk *walk, const struct unwind_frame *frame,
				  uint32_t reg)
{
	bool exact = unwind_frame_is_exact(frame);
	uint32_t tag = cache_tag(walk->request->space->id,
				 (exact ? KEY_SAVED_AT_EXACT : KEY_SAVED_AT_RETURN) | KEY_IN_SPACE);
	const struct cache_entry *found = unwind_cache_find(&walk->unwinder->cache, frame->pc, tag);
	struct cache_entry *entry;
	struct site site;

	if (found)
		return found->as.places[reg - 4];
	if (!walk_locate(walk, frame->pc, !exact, &site))
		return PLACE_UNKNOWN;
	if (exact) {
		site.pc |= unwind_mode_score(site.image, site.code, site.pc) <= 0 ? THUMB : 0;
		site.conditions = unwind_conditions_at(site.code, site.pc);
	}
	entry = unwind_cache_add(&walk->unwinder->cache, frame->pc, tag);
	unwind_find_saved_registers(&site, entry->as.places);
	return entry->as.places[reg - 4];
}

uint32_t unwind_recover_register(const struct walk *walk, uint32_t reg)
{
	uint32_t word = 0;

	/* Only an inner routine that calls nothing itself can be trusted to keep r3. */
	if (reg < (walk->next - 2 == walk->interrupted ? 3 : 4) || reg >= R11)
		return 0;
	for (const struct unwind_frame *frame = walk->next - 1; frame != walk->interrupted;
	     frame--) {
		uint32_t place = reg == 3 ? PLACE_UNCHANGED : place_of(walk, frame - 1, reg);

		if (place == PLACE_UNCHANGED)
			continue;
		if (place != PLACE_UNKNOWN)
			unwind_read_stack(walk, unwind_frame_sp(frame) - place, &word);
		return word;
	}
	return walk->interrupted_regs->known & UNWIND_KNOWN(reg) ? walk->interrupted_regs->r[reg] :
								   0;
}
