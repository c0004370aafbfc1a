// SPDX-License-Identifier: MIT
/*
 * A word of the chain is the caller of the frame before it only if that frame's function had made
 * an APCS frame. Else r11 was left by some outer function, and the chain skips callers or is noise.
 */
#include "lib/unwind/chain.h"
#include "lib/unwind/walk/resolve.h"

#define PUSH_APCS 0xe92dd800 /* push {fp, ip, lr, pc}, and any of r0-r10 */
#define SET_FP 0xe24cb000 /* sub fp, ip, #n */
#define MAX_FUNCTION_SIZE (64u << 10)

/* Such a frame ends with the caller's r11, SP and return address, and then a PC. */
static bool is_apcs(const struct rule *rule)
{
	return rule && rule->kind == RULE_STEP && !(rule->flags & RULE_GUESSED) &&
	       rule->pc & VALUE_MEMORY && rule->r11 == rule->pc - (8 << 8) &&
	       (rule->sp == rule->pc - (4 << 8) ||
		rule->sp == value_add(value_of(value_base(rule->pc)),
				      (uint32_t)value_offset(rule->pc) + 8));
}

/* A rule in terms of SP does not say whether r11 points to the frame yet. */
static bool has_set_fp(struct unwinder *unwinder, const struct unwind_space *space, uint32_t pc)
{
	struct site site;
	bool set = false;

	if (!unwind_locate(unwinder, space, pc, false, &site))
		return false;
	for (uint32_t at = site.pc, floor = range_floor(site.code, at, MAX_FUNCTION_SIZE);
	     at > floor;) {
		uint32_t word = word_at(site.code, at -= 4);

		if ((word & 0xffff0000) == (PUSH_APCS & 0xffff0000) && word & REG(LR))
			return set && (word & ~0x7ffu) == PUSH_APCS;
		set |= (word & ~0xffu) == SET_FP;
	}
	return false;
}

uint32_t unwind_check_chain(struct unwinder *unwinder, const struct unwind_space *space,
			    const struct unwind_frame *frames, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		uint32_t pc = frames[i].pc;
		const struct rule *rule =
			unwind_resolve(unwinder, space, pc, i ? KEY_RETURN : KEY_ANY_MODE);

		if (i && (!rule || rule_is_doubtful(rule) || rule->kind == RULE_SIGNAL))
			return i;
		if (pc & 3 || !is_apcs(rule))
			return i + 1;
		if (value_base(rule->pc) == R11 ? value_offset(rule->pc) != -4 :
						  !has_set_fp(unwinder, space, pc))
			return i + 1;
	}
	return count;
}
