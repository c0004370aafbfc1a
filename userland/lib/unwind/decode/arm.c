// SPDX-License-Identifier: MIT
/* The ARM instruction set. Sections are those of the ARMv7-A manual (DDI 0406C). */
#include "lib/unwind/decode/patterns.h"

enum {
	ALU_SUB = 2,
	ALU_ADD = 4,
	ALU_CMP = 10,
	ALU_MOV = 13,
	ALU_MVN = 15
};

#define RN(word) bits(word, 16, 4)
#define RD(word) bits(word, 12, 4)
#define RM(word) bits(word, 0, 4)

static uint32_t signed_by_u(uint32_t word, uint32_t offset)
{
	return bits(word, 23, 1) ? offset : -offset;
}

static bool writes_back(uint32_t word)
{
	return !bits(word, 24, 1) || bits(word, 21, 1);
}

static bool is_test(uint32_t word)
{
	return bits(word, 23, 2) == 2;
}

/* A5.2.3, A5.2.4 */
static void alu_immediate(uint32_t word, uint32_t at, struct insn *insn)
{
	uint32_t rotate = 2 * bits(word, 8, 4), byte = word & 0xff, op = bits(word, 21, 4);
	uint32_t imm = byte >> rotate | byte << (-rotate & 31), rd = RD(word), rn = RN(word);

	if (is_test(word)) {
		if (op == ALU_CMP && bits(word, 20, 1))
			insn_compare(insn, rn, imm);
		else if (!bits(word, 20, 2))
			insn_compute(insn, bits(word, 22, 1) ? OP_MOVT : OP_CONSTANT, rd, rd,
				     rn << 12 | (word & 0xfff));
	} else if (op == ALU_ADD || op == ALU_SUB) {
		imm = op == ALU_ADD ? imm : -imm;
		if (rd == PC && rn == PC)
			insn_jump(insn, OP_BRANCH, at + 8 + imm);
		else if (rd == PC && !imm) /* Go's returns and jumps */
			insn_bx(insn, rn);
		else if (rd == PC)
			insn_jump(insn, OP_VENEER, 0); /* the way into the kernel's helper page */
		else
			insn_compute(insn, OP_ADD, rd, rn, imm);
	} else if (op == ALU_MOV || op == ALU_MVN) {
		insn_compute(insn, OP_CONSTANT, rd, rd, op == ALU_MOV ? imm : ~imm);
	} else {
		insn_writes(insn, REG(rd));
	}
}

static void alu_to_pc(uint32_t word, uint32_t at, struct insn *insn)
{
	uint32_t op = bits(word, 21, 4), shift = bits(word, 4, 8);

	if (op == ALU_MOV && !shift && RM(word) == LR)
		insn_bx(insn, LR);
	else if (op == ALU_ADD && RN(word) == PC)
		insn_table(insn, TABLE_BRANCHES, at + 8, RM(word));
	else if (op == ALU_ADD && !shift)
		insn_table(insn, TABLE_OFFSETS, at + 4, PC);
	else
		insn->op = op == ALU_MOV || op == ALU_ADD || op == ALU_SUB ? OP_GOTO : OP_INVALID;
}

/* A5.2.1, A5.2.2 */
static void alu_register(uint32_t word, uint32_t at, struct insn *insn)
{
	uint32_t op = bits(word, 21, 4), rd = RD(word);
	bool plain = !bits(word, 4, 8);

	if (is_test(word))
		insn->op = rd ? OP_INVALID : OP_OTHER;
	else if (rd == PC)
		alu_to_pc(word, at, insn);
	else if (plain && op == ALU_MOV)
		insn_compute(insn, OP_ADD, rd, RM(word), 0);
	else if (plain && (op == ALU_ADD || op == ALU_SUB))
		insn_combine(insn, op == ALU_ADD ? OP_ADD_REG : OP_SUB_REG, rd, RN(word), RM(word));
	else
		insn_writes(insn, REG(rd));
}

/* A5.2.7, A5.2.12 */
static void miscellaneous(uint32_t word, struct insn *insn)
{
	uint32_t op = bits(word, 21, 2);

	if ((word & 0x0fffffd0) == 0x012fff10) {
		if (bits(word, 5, 1))
			insn_jump(insn, OP_CALL, 0);
		else
			insn_bx(insn, RM(word));
	} else if (bits(word, 7, 1)) {
		insn_writes(insn, REG(RN(word)) | (op == 2 ? REG(RD(word)) : 0));
	} else if (bits(word, 4, 3) == 0) {
		if (!(op & 1))
			insn_writes(insn, REG(RD(word)));
	} else if (bits(word, 4, 3) == 1 || bits(word, 4, 3) == 4 || bits(word, 4, 3) == 5) {
		insn_writes(insn, REG(RD(word)));
	} else {
		insn->op = OP_INVALID;
	}
}

/* A5.2.5, A5.2.10 */
static void multiply_or_exclusive(uint32_t word, struct insn *insn)
{
	uint32_t op = bits(word, 20, 4), rd = REG(RD(word));

	if (bits(word, 24, 1))
		insn_writes(insn, op == 0xb ? rd | rd << 1 : rd);
	else
		insn_writes(insn, REG(RN(word)) | (op >= 8 || op == 4 ? rd : 0));
}

/* Halfwords, signed bytes and pairs: A5.2.8 */
static void extra_transfer(uint32_t word, struct insn *insn)
{
	bool pair = !bits(word, 20, 1) && bits(word, 6, 1);
	bool load = pair ? !bits(word, 5, 1) : bits(word, 20, 1);
	uint32_t regs = (pair ? 3u : 1u) << RD(word);

	if (pair && (RD(word) & 1 || RD(word) == LR))
		insn->op = OP_INVALID;
	else if (pair && bits(word, 22, 1))
		insn_indexed(insn, load, regs, RN(word),
			     signed_by_u(word, bits(word, 8, 4) << 4 | RM(word)), bits(word, 24, 1),
			     writes_back(word));
	else
		insn_writes(insn, (load ? regs : 0) | (writes_back(word) ? REG(RN(word)) : 0));
}

/* Go loads the size of a large frame into r11 just before it makes or leaves the frame. */
static uint32_t large_frame_size(const struct unwind_range *code, uint32_t at)
{
	uint32_t before = word_at(code, at - 4);

	if ((before & 0xff7ff000) != 0xe51fb000)
		return 0;
	return word_at(code, at + 4 + signed_by_u(before, before & 0xfff));
}

/* Words and bytes: A5.3 */
static void transfer(const struct unwind_range *code, uint32_t word, uint32_t at, struct insn *insn)
{
	bool load = bits(word, 20, 1), byte = bits(word, 22, 1), indexed = bits(word, 25, 1);
	uint32_t rt = RD(word), rn = RN(word), offset = signed_by_u(word, word & 0xfff);

	if (indexed && rn == SP && (word & 0xfff) == R11 && writes_back(word)) {
		offset = signed_by_u(word, large_frame_size(code, at));
		indexed = !offset;
	}
	if (load && !byte && rt == PC && indexed)
		insn_table(insn, TABLE_ADDRESSES, at + (rn == PC ? 8 : 4), RM(word));
	else if (byte || indexed || (rn == PC && writes_back(word)))
		insn_writes(insn, (load ? REG(rt) : 0) | (writes_back(word) ? REG(rn) : 0));
	else if (load && rt == PC && (rn == PC || rn == IP))
		insn_jump(insn, OP_VENEER, rn == PC ? word_at(code, at + 8 + offset) : 0);
	else if (load && rn == PC)
		insn_compute(insn, OP_LITERAL, rt, rt, at + 8 + offset);
	else
		insn_indexed(insn, load, REG(rt), rn, offset, bits(word, 24, 1), writes_back(word));
}

/* A5.4 */
static void media(uint32_t word, struct insn *insn)
{
	uint32_t op = bits(word, 20, 5);

	if (op == 0x1f && bits(word, 5, 3) == 7)
		insn->op = OP_INVALID;
	else if (op >= 0x10 && op <= 0x18)
		insn_writes(insn, REG(RN(word)) | (op == 0x14 ? REG(RD(word)) : 0));
	else
		insn_writes(insn, REG(RD(word)));
}

/* A5.7 */
static void unconditional(uint32_t word, uint32_t at, struct insn *insn)
{
	bool hint = (word & 0x0c10f000) == 0x0410f000, setend = (word & ~0x200u) == 0xf1010000;

	if (bits(word, 25, 3) == 5)
		insn_jump(insn, OP_CALL,
			  at + 8 + sign_extend(word << 2, 26) + 2 * bits(word, 24, 1) + THUMB);
	else if ((word & 0x0f100000) == 0x04000000)
		unwind_decode_vector_transfer(word, insn);
	else if (bits(word, 24, 4) == 0xe)
		unwind_decode_coprocessor(word, insn);
	else if (bits(word, 25, 3) != 1 && !hint && !setend)
		insn->op = OP_INVALID;
}

static void data_processing(uint32_t word, uint32_t at, struct insn *insn)
{
	if ((word & 0xf0) == 0x90)
		multiply_or_exclusive(word, insn);
	else if ((word & 0x90) == 0x90)
		extra_transfer(word, insn);
	else if (is_test(word) && !bits(word, 20, 1))
		miscellaneous(word, insn);
	else
		alu_register(word, at, insn);
}

/* Before BLX, a call through a register was "mov lr, pc" or "add lr, pc, #0" and a jump. */
static bool follows_link(const struct unwind_range *code, uint32_t at)
{
	uint32_t before = word_at(code, at - 4) & 0x0fffffff;

	return before == 0x01a0e00f || before == 0x028fe000;
}

void unwind_decode_arm(const struct unwind_range *code, uint32_t at, struct insn *insn)
{
	uint32_t word = word_at(code, at);

	insn_begin(insn, 4);
	if (!word) {
		if (unwind_arm_data_at(code, at))
			insn->op = OP_INVALID;
		return;
	}
	if (word >> 28 == 0xf) {
		unconditional(word, at, insn);
		return;
	}
	insn->cond = word >> 28;
	switch (bits(word, 25, 3)) {
	case 0:
		data_processing(word, at, insn);
		break;
	case 1:
		alu_immediate(word, at, insn);
		break;
	case 2:
	case 3:
		if (bits(word, 25, 1) && bits(word, 4, 1))
			media(word, insn);
		else
			transfer(code, word, at, insn);
		break;
	case 4:
		unwind_decode_multiple(word, insn);
		break;
	case 5:
		insn_jump(insn, bits(word, 24, 1) ? OP_CALL : OP_BRANCH,
			  at + 8 + sign_extend(word << 2, 26));
		break;
	default:
		if (bits(word, 24, 4) == 0xf)
			insn->op = OP_SVC;
		else
			unwind_decode_coprocessor(word, insn);
	}
	/* ldr ip, [pc]; add pc, pc, ip */
	if (insn->op == OP_TABLE && word_at(code, at - 4) == 0xe59fc000)
		insn_jump(insn, OP_VENEER, at + 8 + word_at(code, at + 4));
	if (((insn->op >= OP_BX && insn->op <= OP_TABLE) ||
	     (insn->op == OP_LOAD && insn->regs == REG(PC))) &&
	    follows_link(code, at)) {
		insn->regs = 0;
		insn_jump(insn, OP_CALL, 0);
	}
}
