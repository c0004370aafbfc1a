// SPDX-License-Identifier: MIT
/* Tells calls from other jumps. */
#include "lib/unwind/decode/patterns.h"

static bool is_call(const struct unwind_range *code, uint32_t pc, uint32_t size, uint32_t *callee)
{
	struct insn insn;

	decode(code, pc, &insn);
	if (insn.op != OP_CALL || insn.size != size)
		return false;
	*callee = insn.imm;
	return true;
}

bool unwind_follows_call(const struct unwind_image *image, const struct unwind_range *code,
			 uint32_t pc, uint32_t *callee)
{
	if (pc & THUMB && is_call(code, pc - 2, 2, callee))
		return true;
	return is_call(code, pc - 4, 4, callee) &&
	       (!*callee || image_segment(image, *callee & ~THUMB));
}

uint32_t unwind_called_register(const struct unwind_range *code, uint32_t pc)
{
	uint32_t word = word_at(code, pc - 4);

	if (pc & THUMB)
		return bits(half_at(code, pc - THUMB - 2), 3, 4);
	return bits(word, 25, 3) ? PC : word & 0xf;
}

/* A label's address lacks the Thumb bit, so "orr reg, x, #1" comes first. A function's has it. */
bool unwind_is_computed_goto(const struct unwind_range *code, uint32_t pc, uint32_t reg)
{
	if (!(pc & THUMB))
		return false;
	for (uint32_t back = 4; back <= 32; back += 2) {
		uint32_t at = pc - THUMB - back;

		if (half_at(code, at + 2) >> 8 == 0x47 || half_at(code, at + 2) >> 8 == 0xbd)
			break; /* BX, BLX or a return */
		if ((half_at(code, at) & 0xffe0) == 0xf040 &&
		    half_at(code, at + 2) == (reg << 8 | 1))
			return true;
	}
	return false;
}

/*
 * "pop {reg}", perhaps "add sp, #n" to drop spilled arguments, and "bx reg". ARM code may pop its
 * result in r0 as well.
 */
bool unwind_is_popped_return(const struct unwind_range *code, uint32_t pc, uint32_t reg)
{
	uint32_t at = pc - THUMB - 2;

	if (reg >= 4)
		return false;
	if (!(pc & THUMB))
		return reg && (word_at(code, pc - 4) & 0x0ffffffe) == (0x08bd0000 | REG(reg));
	if (half_at(code, at) >> 7 == 0x160)
		at -= 2;
	return half_at(code, at) == (0xbc00 | REG(reg));
}

/* A linker's long veneer builds its target in IP: from a constant, perhaps adding the PC. */
bool unwind_follows_fixed_ip(const struct unwind_range *code, uint32_t pc)
{
	struct insn insn;

	if (pc & THUMB && half_at(code, pc - THUMB - 2) == 0x44fc) /* add ip, pc */
		return true;
	decode(code, pc - 4, &insn);
	return insn.regs == REG(IP) && insn.size == 4 &&
	       (insn.op == OP_LITERAL || insn.op == OP_MOVT ||
		(insn.op == OP_ADD_REG && (insn.rn == PC || insn.rm == PC)));
}

bool unwind_follows_switch_call(const struct unwind_range *code, uint32_t pc)
{
	struct insn insn;

	if (!(pc & THUMB) || half_at(code, pc - THUMB - 4) >> 11 != 0x1e)
		return false;
	decode(code, pc - 4, &insn);
	return insn.op == OP_TABLE || insn.op == OP_GOTO;
}

/* "add lr, r1", a pop of r1 and perhaps r0, and "bx lr". */
bool unwind_ends_switch_helper(const struct unwind_range *code, uint32_t pc)
{
	uint32_t at = pc - THUMB;

	if (half_at(code, at) == 0x4770)
		at -= 2;
	return pc & THUMB && half_at(code, at - 2) == 0x448e && (half_at(code, at) | 1) == 0xbc03 &&
	       half_at(code, at + 2) == 0x4770;
}
