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

bool unwind_follows_call(const struct unwind_range *code, uint32_t pc, uint32_t *callee)
{
	if (pc & THUMB && is_call(code, pc - 2, 2, callee))
		return true;
	return is_call(code, pc - 4, 4, callee) &&
	       (!*callee || range_has(code, *callee & ~THUMB, 2));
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
