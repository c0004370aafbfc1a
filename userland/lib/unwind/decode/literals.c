// SPDX-License-Identifier: MIT
/*
 * Tells constants from the instructions around them. The proof is an earlier load of the address,
 * which is slow to find, so it is sought only for words that look like constants.
 */
#include "lib/unwind/decode/patterns.h"

#define NARROW_REACH 1024
#define WIDE_REACH 4096
#define LLD_PADDING 0xd4d4
/* Go marks each inlined call with a zero word, which runs as a NOP. */
#define MAX_GO_NOPS 6
/* A bit for each value that the top five bits can have in the loads below. */
#define MAY_LOAD_LITERAL (1u << 0x09 | 1u << 0x14 | 1u << 0x1d | 1u << 0x1f)

/* The address that a PC-relative load at this halfword would read, or 0. */
static uint32_t literal_target(const struct unwind_range *code, uint32_t at, uint32_t half)
{
	uint32_t base = (at + 4) & ~3u;

	if (half >> 11 == 0x09 || half >> 11 == 0x14) /* LDR, ADR */
		return base + 4 * (half & 0xff);
	if (half == 0xf8df) /* LDR.W */
		return base + (half_at(code, at + 2) & 0xfff);
	if ((half & ~0x40u) == 0xed9f || half == 0xe9df) /* VLDR, LDRD */
		return base + 4 * (half_at(code, at + 2) & 0xff);
	return 0;
}

static bool is_loaded(const struct unwind_range *code, uint32_t word, uint32_t reach)
{
	uint32_t floor = range_floor(code, word, reach);
	uintptr_t bytes = (uintptr_t)code->bytes - code->start;

	if (!range_has(code, word, 4))
		return false;
	for (uint32_t at = word; at > floor;) {
		uint32_t half;

		at -= 2;
		half = *(const target_u16 *)(bytes + at);
		if (!(MAY_LOAD_LITERAL >> (half >> 11) & 1))
			continue;
		/* The second half of "ldr.w r4" or "ldr.w sl" can look like a narrow load. */
		if (literal_target(code, at, half) == word &&
		    (half_at(code, at - 2) & 0xfe80) != 0xf880)
			return true;
	}
	return false;
}

/* Offsets and addresses: their top halves would be undefined or unusual instructions. */
static bool is_surely_offset(uint32_t word)
{
	return word + 0x200000 < 0x210000;
}

static bool may_be_offset(uint32_t word)
{
	return word + 0x2000000 < 0x4000000;
}

static bool may_be_double(uint32_t high_word)
{
	return bits(high_word, 24, 7) - 0x3c < 6 && (high_word & 0xfff00000) != 0xbd700000;
}

static bool thumb_data_follows(const struct unwind_range *code, uint32_t at)
{
	bool padded = at & 2;

	if (padded) {
		if (half_at(code, at) != 0xbf00 && half_at(code, at) != 0x46c0)
			return false;
		at += 2;
	}
	if (word_at(code, at) == 0x8000f3af || word_at(code, at) == 0xbf00bf00) {
		padded = true;
		at += 4;
	}
	if (padded || (!(at & 4) && may_be_double(word_at(code, at + 4))))
		if (is_loaded(code, at, NARROW_REACH))
			return true;
	/* A constant that reads as one wide instruction does no harm; the next word decides. */
	for (uint32_t end = at + 16; at != end; at += 4) {
		uint32_t word = word_at(code, at);

		if (!thumb_is_wide(word & 0xffff))
			return is_surely_offset(word) ||
			       (may_be_offset(word) && is_loaded(code, at, WIDE_REACH));
		if (!may_be_offset(word))
			break;
	}
	return false;
}

/* The flags mean nothing after a call, except to the short retry loops around a few helpers. */
bool unwind_arm_data_at(const struct unwind_range *code, uint32_t at)
{
	uint32_t word = word_at(code, at);
	bool near_branch, move;

	for (uint32_t nops = 1; !word && nops <= MAX_GO_NOPS; nops++)
		word = word_at(code, at + 4 * nops);
	near_branch = bits(word, 24, 4) == 0xa && sign_extend(word, 24) + 256 < 512;
	move = (word & 0x0dff0f00) == 0x01a00000;
	if (word >> 28 == 0xf)
		return word >> 24 > 0xfb;
	return word >> 28 != COND_ALWAYS && !near_branch && !move;
}

bool unwind_data_follows_call(const struct unwind_range *code, uint32_t pc)
{
	if (half_at(code, pc & ~THUMB) == LLD_PADDING)
		return true;
	if (pc & THUMB)
		return thumb_data_follows(code, pc - THUMB);
	return unwind_arm_data_at(code, pc);
}

/* The halfword before a run of possible first halves ends an instruction, so parity decides. */
static bool is_second_half(const struct unwind_range *code, uint32_t at)
{
	uint32_t run = 0;

	while (run < 32 && thumb_is_wide(half_at(code, at - 2 * run - 2)))
		run++;
	return run & 1;
}

bool unwind_is_not_instruction(const struct unwind_range *code, uint32_t at)
{
	uint32_t word = word_at(code, at), before = half_at(code, at - 2);

	/* A function may follow a pool, whose last halfword is often 0xffxx. */
	if (before < 0xfc00 && is_second_half(code, at))
		return at & 2 || !is_loaded(code, at - 4, NARROW_REACH);
	if (at & 2 || !may_be_offset(word))
		return false;
	if (word >> 16 == word_at(code, at + 4) >> 16)
		return true;
	if (thumb_is_wide(word & 0xffff) && word >> 16 != before)
		return false;
	return is_surely_offset(word) || word >> 16 == before || is_loaded(code, at, WIDE_REACH);
}
