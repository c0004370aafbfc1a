// SPDX-License-Identifier: MIT
/*
 * Frames past the end of a dump cannot be seen, only inferred. The inference fails if another
 * function calls the same callee from a frame of the same size: the dump would look no different.
 */
#include "lib/unwind/walk/history.h"

#define NEIGHBOURHOOD (8u << 10)

static bool may_be_call(const struct unwind_range *code, uint32_t pc)
{
	if (pc & THUMB)
		return half_at(code, pc - THUMB) >> 11 == 0x1e;
	return bits(word_at(code, pc), 25, 3) == 5;
}

static bool has_same_frame(struct unwinder *unwinder, const struct unwind_space *space,
			   uint32_t one, uint32_t other)
{
	const struct rule *rule = unwind_resolve(unwinder, space, one, KEY_RETURN);
	uint32_t sp = rule ? rule->sp : VALUE_UNKNOWN;

	rule = unwind_resolve(unwinder, space, other, KEY_RETURN);
	return rule && rule->kind == RULE_STEP && rule->sp == sp;
}

static bool search(struct unwinder *unwinder, const struct unwind_space *space,
		   const struct site *site, uint32_t bias)
{
	uint32_t callee, other, stride = site->pc & THUMB ? 2 : 4;

	if (!unwind_follows_call(site->image, site->code, site->pc, &callee) || !callee)
		return false;
	for (uint32_t offset = 0; offset < 2 * NEIGHBOURHOOD; offset += stride) {
		uint32_t pc = site->pc - NEIGHBOURHOOD + offset;

		if (may_be_call(site->code, pc - 4) &&
		    unwind_follows_call(site->image, site->code, pc, &other) && other == callee &&
		    unwind_find_prologue(site, pc) != unwind_find_prologue(site, site->pc) &&
		    has_same_frame(unwinder, space, site->pc + bias, pc + bias))
			return true;
	}
	return false;
}

bool unwind_has_lookalike(struct unwinder *unwinder, const struct unwind_space *space,
			  uint32_t return_address)
{
	uint32_t tag = cache_tag(space->id, KEY_LOOKALIKE | KEY_IN_SPACE);
	const struct cache_entry *entry = unwind_cache_find(&unwinder->cache, return_address, tag);
	struct site site;
	bool found;

	if (entry)
		return entry->as.rule.pc;
	if (!unwind_locate(unwinder, space, return_address, true, &site))
		return true;
	found = search(unwinder, space, &site, return_address - site.pc);
	unwind_cache_add(&unwinder->cache, return_address, tag)->as.rule.pc = found;
	return found;
}
