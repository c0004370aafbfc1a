/* SPDX-License-Identifier: MIT */
/* Questions that the bytes around an address answer. A "pc" has the Thumb bit; an "at" has not. */
#ifndef UNWIND_PATTERNS_H
#define UNWIND_PATTERNS_H

#include "lib/unwind/rules/explore.h"

/* Linux system call numbers, EABI */
enum {
	NR_EXIT = 1,
	NR_SIGRETURN = 119,
	NR_CLONE = 120,
	NR_RT_SIGRETURN = 173,
	NR_EXIT_GROUP = 248,
	NR_CLONE3 = 435,
};

static inline ALWAYS_INLINE uint8_t it_advance(uint32_t it)
{
	return it & 7 ? (uint8_t)((it & 0xe0) | (it << 1 & 0x1f)) : 0;
}

static inline bool is_svc(const struct unwind_range *code, uint32_t pc)
{
	if (pc & THUMB)
		return half_at(code, pc - THUMB) >> 8 == 0xdf;
	return word_at(code, pc) >> 24 == 0xef;
}

/* A quick test: false if no instruction in the size bytes before pc can have this top byte. */
static inline bool may_follow(const struct unwind_range *code, uint32_t pc, uint32_t size,
			      uint32_t top_byte)
{
	uint32_t from = (pc & ~THUMB) - size, stride = pc & THUMB ? 2 : 4;
	const uint8_t *bytes;

	if (!range_has(code, from, size))
		return true;
	for (bytes = range_bytes(code, from); size >= stride; size -= stride)
		if (bytes[size - 1] == top_byte)
			return true;
	return false;
}

/* calls.c */

/* If so, *callee is its target, or 0 for a call through a register. */
bool unwind_follows_call(const struct unwind_image *image, const struct unwind_range *code,
			 uint32_t pc, uint32_t *callee);

/* The register that the call before pc goes through; PC if it loads its target from memory. */
uint32_t unwind_called_register(const struct unwind_range *code, uint32_t pc);

/* Whether the BX at pc is GCC's computed goto rather than a tail call. */
bool unwind_is_computed_goto(const struct unwind_range *code, uint32_t pc, uint32_t reg);

/* Whether the BX at pc ends Thumb-1's return by way of a low register. */
bool unwind_is_popped_return(const struct unwind_range *code, uint32_t pc, uint32_t reg);

/* Whether the instruction before pc leaves an address in IP that the code alone decides. */
bool unwind_follows_fixed_ip(const struct unwind_range *code, uint32_t pc);

/* Whether pc follows a call of libgcc's helper for a Thumb-1 switch, which decodes as a jump. */
bool unwind_follows_switch_call(const struct unwind_range *code, uint32_t pc);

/* Whether that helper has moved LR from its call on to the case. */
bool unwind_ends_switch_helper(const struct unwind_range *code, uint32_t pc);

/* literals.c */

/* A call that never returns is often the last instruction before a literal pool. */
bool unwind_data_follows_call(const struct unwind_range *code, uint32_t pc);

/* Whether ARM code has ended at this word, which follows a call or is zero. */
bool unwind_arm_data_at(const struct unwind_range *code, uint32_t at);

/* Whether a Thumb halfword found by scanning is data, or the second half of an instruction. */
bool unwind_is_not_instruction(const struct unwind_range *code, uint32_t at);

/* mode.c */

/* Positive if the code reads as ARM, negative if as Thumb. Beyond MODE_CERTAIN there is no doubt. */
#define MODE_CERTAIN 8
#define MODE_ONLY_ARM 1000
int unwind_mode_score(const struct unwind_image *image, const struct unwind_range *code,
		      uint32_t at);

/*
 * The IT state at pc. If an instruction just before may or may not have moved SP, its condition
 * is in assumed.
 */
struct conditions unwind_conditions_at(const struct unwind_range *code, uint32_t pc);

#endif
