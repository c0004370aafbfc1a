// SPDX-License-Identifier: MIT
/* Works out what the CPSR would have said: ARM or Thumb, and the state of an IT block. */
#include "lib/unwind/decode/patterns.h"

#define THUMB_BX_PC 0x4778
#define ARM_SVC_0 0xef000000
#define ARM_UDF 0xe7f
#define MAX_WORDS 16
#define MAX_RUN 128
#define MAX_IT_DISTANCE 14
#define ENOUGH (2 * MODE_CERTAIN)

/*
 * log2 of how much more often each value of a word's top byte, and of its second byte, occurs in
 * ARM code than in Thumb code. Counted in Debian's armel and armhf libc, libstdc++ and SQLite;
 * raised for the media, VFP and NEON instructions that armel lacks.
 */
/* clang-format off */
static const int8_t top_byte_score[256] = {
	-1, -1, -2, -1, -4, 1, -5, -3, -2, -5, 4, -6, -5, -2, -4, -6,
	-2, 1, 1, 3, -2, 3, -1, -2, -2, -4, 4, -4, -6, -4, -5, -4,
	-6, -4, -6, -4, -4, -3, -4, -4, -6, -5, -1, -7, -5, -5, -4, -5,
	-6, -2, -3, -3, -5, -1, -4, -3, -3, -3, 1, -4, -5, -3, -3, -4,
	-5, -4, -7, -5, -7, -6, -7, -6, -5, -5, -5, -7, -4, -3, -3, -6,
	-5, -2, -2, -2, -3, -3, -1, -1, -7, -2, -2, -3, -3, -2, -1, -4,
	-7, -5, -5, -4, -3, -3, -3, -4, -7, -7, -6, -6, -5, -4, -4, -4,
	-5, -3, -3, -4, -3, -2, -2, -2, -6, -3, -5, -5, -4, -2, -2, -3,
	-5, -5, -3, -1, -3, -1, -3, -3, -2, -2, 2, -4, -1, -1, -2, -5,
	-3, -3, -4, -4, -4, -2, -4, -3, -5, -5, -1, -7, -4, -4, -3, -3,
	-3, 1, 0, 1, -1, 1, -1, 0, -3, -4, 0, -5, -4, -4, -5, -5,
	-7, -4, -2, -1, -2, -3, -1, 0, -3, -5, 1, -4, -3, -6, -3, -7,
	-3, 1, 1, 2, -1, 1, -1, 0, 0, -1, 4, -2, 0, -1, -1, -1,
	-7, -6, -2, -1, -4, -2, -1, 0, -4, -4, 2, -4, -4, -5, -1, -2,
	4, 7, 7, 7, 2, 7, 0, 1, 1, 1, 3, 2, -1, -1, -1, 0,
	-7, -7, -1, -1, -1, -1, -5, -4, -7, -5, -1, -1, -5, -5, -5, -3,
};

static const int8_t second_byte_score[256] = {
	4, 1, 0, -2, 0, 0, -1, -2, -1, -2, -1, -2, -2, 0, -1, -2,
	4, 1, 0, 0, 0, 1, 0, -1, -1, -1, -1, -1, -3, -1, -2, 0,
	3, -1, -2, -3, 0, 0, -1, -1, -3, -2, -3, -4, -2, -2, -1, -2,
	4, 1, 0, -2, 1, 0, 0, 0, 1, 0, 0, -2, -1, 1, 1, 0,
	3, 1, -4, -1, -5, -3, -7, -3, -2, -3, -4, -5, -1, -1, -1, 1,
	3, 1, 0, -1, -1, -1, 0, 0, -4, -1, 0, -2, -1, 0, 0, -1,
	0, -2, -3, -2, -1, -1, -1, -1, -6, -4, -4, -3, -2, -2, -2, -1,
	3, 0, -1, -2, 0, 0, 0, 0, -3, -1, -2, -3, -2, 0, 0, 0,
	1, -1, -2, -1, -1, -1, -1, 0, 0, 0, -1, -2, 1, 1, 0, -1,
	1, -2, -3, -5, -2, -1, -1, -1, -3, -3, -4, -5, -2, -1, -1, -1,
	2, 1, 1, 1, 1, 1, 1, 1, -1, -2, -1, -2, -1, -2, -2, -2,
	0, -3, -1, -2, -1, -4, 1, 1, -1, -3, -1, -2, -1, -4, -1, -5,
	3, 2, 1, 1, 1, 1, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1,
	0, -5, -2, -1, -2, -2, 1, 1, -2, -2, -1, -2, -2, -2, 1, 1,
	1, 2, 1, 1, -1, -2, -3, -5, -4, -5, -4, -4, -3, -4, -5, -2,
	-4, -4, -3, -3, -4, -2, -2, -6, -6, -1, -2, -1, 0, 0, 1, 4,
};
/* clang-format on */

static int branch_score(const struct unwind_image *image, uint32_t at, uint32_t word)
{
	uint32_t offset = sign_extend(word << 2, 26);

	if (!image_segment(image, at + 8 + offset))
		return -MODE_CERTAIN;
	if (offset + 0x1000 < 0x2000)
		return 4;
	return (int32_t)offset < 0 && word >> 28 == COND_ALWAYS ? 2 : 0;
}

/* A run of these ARM instructions is a run of wide Thumb ones too, two bytes on. */
static bool reads_both_ways(uint32_t word)
{
	uint32_t top = word >> 24;

	if (top >= 0xf2 && top <= 0xf4) /* NEON, unless it is the end of a BL */
		return bits(word, 11, 5) != 0x1e;
	return top == 0xe8 || top == 0xe9 || (word & 0xfc000e00) == 0xec000a00;
}

static int word_score(const struct unwind_image *image, uint32_t at, uint32_t word,
		      uint32_t neighbour)
{
	uint32_t cond = word >> 28, second = bits(word, 8, 8);
	int score = top_byte_score[word >> 24] + (second < 0xf1 ? second_byte_score[second] : -3);

	if (bits(word, 25, 3) == 5 && cond <= COND_ALWAYS) {
		int branch = branch_score(image, at, word);

		if (branch < 0 || cond == COND_ALWAYS)
			return branch;
		return branch + top_byte_score[word >> 24];
	}
	if (word >> 8 == 0xe8bd8b)
		return -6; /* the end of a Thumb VPOP, then POP */
	if ((word & 0xfffff000) == 0xe8bd8000 || (word & 0xfffff700) == 0xe92d4000 ||
	    (word & 0xffffe800) == 0xe89da800)
		return 6; /* POP with the PC, PUSH with LR, an APCS return */
	if (reads_both_ways(word))
		return 0;
	if ((word & 0xff70f800) == 0xf550f000) /* PLD */
		return 2;
	/*
	 * Conditional instructions come in runs, on a condition and its opposite. No such run is
	 * likely for VS, VC or MI.
	 */
	if (cond >> 1 == neighbour >> 29 && cond < COND_ALWAYS && cond >> 2 != 1 && score < 0)
		return score / 4;
	return score;
}

/* Beyond a return there may be a pool or another function, which say nothing of this one. */
static bool may_end_function(uint32_t word)
{
	uint32_t low = word & 0xffff, high = word >> 16;

	if (word >> 4 == 0xe12fff1 || word == 0xe1a0f00e || (word & 0xfe10f000) == 0xe410f000 ||
	    (word & 0xfe108000) == 0xe8108000 || word - 0xea000000 < 0x400 || high == 0xeaff)
		return true;
	if (word >> 28 == COND_ALWAYS)
		return false;
	return low == 0x4770 || high == 0x4770 || low >> 8 == 0xbd || high >> 8 == 0xbd;
}

static bool is_offset(uint32_t word)
{
	return word + 0x100000 < 0x200000;
}

static int score_run(const struct unwind_image *image, const struct unwind_range *code, uint32_t at,
		     uint32_t stride, int score)
{
	uint32_t last = word_at(code, at - stride), counted = 0;

	for (uint32_t i = 0; i < MAX_RUN && counted < MAX_WORDS; i++, at += stride) {
		uint32_t word = word_at(code, at);
		int change;

		if ((i || stride != 4) && is_offset(word))
			break;
		if (stride != 4 && may_end_function(word))
			break;
		change = word_score(image, at, word, last);
		counted += change != 0;
		score += change;
		if (score >= 2 * ENOUGH || score <= -ENOUGH || may_end_function(word))
			break;
		last = word;
	}
	return score;
}

/* Whether the processor, in ARM mode, would come straight to nonsense. */
static bool cannot_be_arm(const struct unwind_image *image, const struct unwind_range *code,
			  uint32_t at)
{
	struct insn insn;

	for (uint32_t i = 0; i < MAX_WORDS; i++, at += 4) {
		unwind_decode_arm(code, at, &insn);
		if (insn.op == OP_INVALID)
			return word_at(code, at) >> 20 != ARM_UDF;
		if ((insn.op == OP_BRANCH || insn.op == OP_CALL) && insn.imm &&
		    !image_segment(image, insn.imm & ~THUMB))
			return true;
		if (insn.cond == COND_ALWAYS && (insn.op >= OP_SVC || insn.regs & REG(PC)))
			break;
	}
	return false;
}

/* These stand among Thumb code and constants, where their neighbours say nothing about them. */
static bool is_unmistakably_arm(uint32_t word)
{
	return word == ARM_SVC_0 || word == 0xe59fc000 || /* ldr ip, [pc] */
	       word == 0xe08cf00f || word == 0xe08ff00c || /* add pc, ip, pc, either way round */
	       word == 0xe51ff004 || /* ldr pc, [pc, #-4] */
	       word >> 11 == 0xe49df000 >> 11; /* ldr pc, [sp], #n */
}

int unwind_mode_score(const struct unwind_image *image, const struct unwind_range *code,
		      uint32_t at)
{
	uint32_t word = word_at(code, at);
	int score;

	if (at & 2 || (word & 0xffff) == THUMB_BX_PC)
		return -ENOUGH;
	if ((word & 0x0fffffd0) == 0x012fff10) /* BX and BLX */
		return MODE_ONLY_ARM;
	/* In Thumb code, this would be the middle of a PUSH.W. */
	if (half_at(code, at - 2) == 0xe92d)
		return 2 * ENOUGH;
	if (is_unmistakably_arm(word) || half_at(code, at - 4) == THUMB_BX_PC ||
	    (word >> 28 == COND_ALWAYS && word_at(code, at - 4) == ARM_SVC_0))
		return 2 * ENOUGH;
	score = score_run(image, code, at, 4, 0);
	if (score > -ENOUGH && score < 2 * ENOUGH)
		score = score_run(image, code, at - 4, -4u, score);
	return score > -MODE_CERTAIN && cannot_be_arm(image, code, at) ? -ENOUGH : score;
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
	/* No block holds a prologue: that IT was a constant before the function. */
	if (!found.it || it_at != at || half_at(code, at) >> 8 == 0xb5 ||
	    half_at(code, at) == 0xe92d)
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
	if (!may_follow(code, pc, MAX_IT_DISTANCE, 0xbf))
		return (struct conditions){ 0, COND_NONE };
	for (uint32_t back = 2; back <= MAX_IT_DISTANCE; back += 2) {
		uint32_t half = half_at(code, at - back);

		if (half >> 8 == 0xbf && half & 0xf && !unwind_is_not_instruction(code, at - back))
			return thumb_conditions(code, at - back, at);
	}
	return (struct conditions){ 0, COND_NONE };
}
