// SPDX-License-Identifier: MIT
/* Works out what the CPSR would have said: ARM or Thumb, and the state of an IT block. */
#include "patterns.h"

#define THUMB_BX_PC 0x4778

/* Roughly the log of how much likelier a word's top byte is in ARM code than in Thumb code. */
static int word_score(uint32_t word)
{
	/* Conditions other than "always" are a fifth of ARM code; 4 to 7 hardly occur. */
	static const int8_t by_condition[14] = { 0,  0,	 -2, -2, -4, -4, -4,
						 -4, -1, -3, -1, -2, -1, -2 };
	static const int8_t always[16] = { 3, 4, 4, 4, 2, 4, 1, 1, 2, 1, 2, 3, 1, 1, 1, 1 };
	uint32_t top = word >> 24;

	if (top < 0xe0)
		return by_condition[top >> 4];
	if (top < 0xf0)
		return always[top & 0xf];
	if ((word & 0xe000) == 0xe000 && top != 0xfa && top != 0xfb)
		return -2; /* a wide Thumb instruction, such as BL */
	return (top >= 0xf2 && top <= 0xf5) || top == 0xf7 || top == 0xfa || top == 0xfb ? 0 : -2;
}

/* What follows these may be a pool or another function, and says nothing of this one. */
static bool ends_arm_code(uint32_t word)
{
	return (word & 0xfffffff0) == 0xe12fff10 || (word & 0xffff8000) == 0xe8bd8000 ||
	       (word & 0xfe10f000) == 0xe410f000 || word == 0xe1a0f00e ||
	       (word >> 24 == 0xea && sign_extend(word, 24) + 0x10000 < 0x20000);
}

static bool ends_thumb_code(uint32_t half)
{
	return half == 0x4770 || half >> 8 == 0xbd;
}

int unwind_mode_score(const struct unwind_range *code, uint32_t at)
{
	int score = 0;

	if (at & 2 || half_at(code, at) == THUMB_BX_PC)
		return -MODE_CERTAIN;
	for (uint32_t ahead = 0; ahead < 32; ahead += 4) {
		uint32_t word = word_at(code, at + ahead);

		if (ends_arm_code(word))
			return score + (word >> 24 == 0xea ? 4 : MODE_CERTAIN);
		score += word_score(word);
		if (score >= 2 * MODE_CERTAIN || score <= -2 * MODE_CERTAIN)
			break;
		if (word >> 28 != COND_ALWAYS &&
		    (ends_thumb_code(word & 0xffff) || ends_thumb_code(word >> 16)))
			return score - 3;
	}
	return score;
}

static struct conditions thumb_conditions(const struct unwind_range *code, uint32_t it_at,
					  uint32_t at)
{
	struct conditions found = { (uint8_t)half_at(code, it_at), COND_NONE };
	struct insn insn;

	for (it_at += 2; it_at < at && found.it; it_at += insn.size) {
		unwind_decode_thumb(code, it_at, &insn);
		if (insn_moves_sp(&insn) && found.it >> 4 < COND_ALWAYS)
			found.assumed = found.it >> 4;
		found.it = it_advance(found.it);
	}
	if (!found.it || it_at != at)
		return (struct conditions){ 0, COND_NONE };
	return found;
}

static struct conditions arm_conditions(const struct unwind_range *code, uint32_t at)
{
	struct conditions found = { 0, COND_NONE };
	uint32_t cond = word_at(code, at) >> 28;
	struct insn insn;

	for (uint32_t back = 4; back <= 24 && cond < COND_ALWAYS; back += 4) {
		unwind_decode_arm(code, at - back, &insn);
		if ((insn.cond ^ cond) > 1 || insn.op > OP_IT ||
		    (insn.op == OP_LOAD && insn.regs & REG(PC)))
			break;
		if (insn_moves_sp(&insn))
			found.assumed = insn.cond;
	}
	return found;
}

struct conditions unwind_conditions_at(const struct unwind_range *code, uint32_t pc)
{
	uint32_t at = pc & ~THUMB;

	if (!(pc & THUMB))
		return arm_conditions(code, at);
	for (uint32_t back = 2; back <= 14; back += 2) {
		uint32_t half = half_at(code, at - back);

		if (half >> 8 == 0xbf && half & 0xf && !unwind_is_not_instruction(code, at - back))
			return thumb_conditions(code, at - back, at);
	}
	return (struct conditions){ 0, COND_NONE };
}
