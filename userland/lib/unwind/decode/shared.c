// SPDX-License-Identifier: MIT
/* Encodings common to ARM and Thumb. Sections are those of the ARMv7-A manual (DDI 0406C). */
#include "lib/unwind/decode/insn.h"

/* LDM and STM: A5.5, A6.3.5 */
void unwind_decode_multiple(uint32_t word, struct insn *insn)
{
	uint32_t regs = word & 0xffff, size = 4 * count_bits(regs), rn = bits(word, 16, 4);
	bool before = bits(word, 24, 1), up = bits(word, 23, 1);
	uint32_t offset = (up ? 0 : -size) + (before == up ? 4 : 0);
	uint32_t step = up ? size : -size;

	if (!regs || rn == PC || bits(word, 22, 1) || (bits(word, 20, 2) == 3 && regs & REG(rn)))
		insn->op = OP_INVALID;
	else
		insn_transfer(insn, bits(word, 20, 1), regs, rn, offset,
			      bits(word, 21, 1) ? step : 0);
}

/* VFP and other coprocessors: A5.6, A6.3.18 */
void unwind_decode_coprocessor(uint32_t word, struct insn *insn)
{
	uint32_t rn = bits(word, 16, 4), rt = bits(word, 12, 4), size = 4 * (word & 0xff);
	bool to_core = bits(word, 20, 1);

	if (bits(word, 25, 1)) {
		/* MRC; to "PC" means to the flags. */
		if (to_core && bits(word, 4, 1) && rt != PC)
			insn_writes(insn, REG(rt));
	} else if (bits(word, 21, 4) == 0) {
		insn->op = OP_INVALID;
	} else if (bits(word, 21, 4) == 2) {
		if (to_core)
			insn_writes(insn, REG(rt) | REG(rn));
	} else if (bits(word, 21, 1)) {
		/* VPUSH, VPOP and their kin only move the base. */
		insn_compute(insn, OP_ADD, rn, rn, bits(word, 23, 1) ? size : -size);
	}
}

/* VLDn and VSTn: A7.7 */
void unwind_decode_vector_transfer(uint32_t word, struct insn *insn)
{
	static const uint8_t doublewords[16] = { 4, 4, 4, 4, 3, 3, 3, 1, 2, 2, 2 };
	uint32_t rn = bits(word, 16, 4), rm = word & 0xf;

	if (rm == SP && !bits(word, 23, 1))
		insn_compute(insn, OP_ADD, rn, rn, 8 * doublewords[bits(word, 8, 4)]);
	else if (rm != PC)
		insn_writes(insn, REG(rn));
}
