// SPDX-License-Identifier: MIT
/* The Thumb and Thumb-2 instruction set. Sections are those of the ARMv7-A manual (DDI 0406C). */
#include "lib/unwind/decode/insn.h"

enum {
	ALU_AND = 0,
	ALU_ORR = 2,
	ALU_ORN = 3,
	ALU_EOR = 4,
	ALU_ADD = 8,
	ALU_SUB = 13
};

/* Fields of a wide instruction, whose first half is in bits 31-16. */
#define RN(word) bits(word, 16, 4)
#define RT(word) bits(word, 12, 4)
#define RD(word) bits(word, 8, 4)
#define RM(word) bits(word, 0, 4)

static uint32_t literal_base(uint32_t at)
{
	return (at + 4) & ~3u;
}

static uint32_t next_word(uint32_t at)
{
	return (at + 3) & ~3u;
}

/* GCC's position-independent switch: ldr.w rT, [rB, rI, lsl #2]; add rB, rT; bx rB; table. */
static void branch_exchange(const struct unwind_range *code, uint32_t at, uint32_t rm,
			    struct insn *insn)
{
	uint32_t add = 0x4400 | (rm & 8) << 4 | (rm & 7);

	if (rm == PC)
		insn_jump(insn, OP_BRANCH, literal_base(at));
	else if ((half_at(code, at - 2) & 0xff87) == add && half_at(code, at - 6) == (0xf850 | rm))
		insn_table(insn, TABLE_OFFSETS, next_word(at + 2), RM(half_at(code, at - 4)));
	else
		insn_bx(insn, rm);
}

/* Clang's table of branches, and libgcc's unrolled division: adr rB, 1f; ...; mov pc, rX; 1: */
static void move_to_pc(const struct unwind_range *code, uint32_t at, struct insn *insn)
{
	insn->op = OP_GOTO;
	for (uint32_t from = at - 4; at - from <= 12; from -= 2) {
		uint32_t half = half_at(code, from),
			 target = literal_base(from) + 4 * (half & 0xff);

		if (half >> 11 == 0x14 && target - at <= 16 && word_at(code, target) >> 16 > 0xff)
			insn_table(insn, TABLE_BRANCHES, target, PC);
	}
}

/* A6.2.3 */
static void high_registers(const struct unwind_range *code, uint32_t half, uint32_t at,
			   struct insn *insn)
{
	uint32_t rd = (half & 7) | bits(half, 7, 1) << 3, rm = bits(half, 3, 4);

	switch (bits(half, 8, 2)) {
	case 0:
		if (rd == PC)
			insn_jump(insn, rm == IP ? OP_VENEER : OP_GOTO, 0);
		else
			insn_combine(insn, OP_ADD_REG, rd, rd, rm);
		break;
	case 2:
		if (rd != PC)
			insn_compute(insn, OP_ADD, rd, rm, 0);
		else if (rm == LR)
			insn_bx(insn, LR);
		else
			move_to_pc(code, at, insn);
		break;
	case 3:
		if (half & 7)
			insn->op = OP_INVALID;
		else if (half & 0x80)
			insn_jump(insn, OP_CALL, 0);
		else
			branch_exchange(code, at, rm, insn);
		break;
	}
}

/* A6.2.5 */
static void narrow_miscellaneous(uint32_t half, uint32_t at, struct insn *insn)
{
	uint32_t regs = half & 0xff, size;

	switch (bits(half, 8, 4)) {
	case 0x0:
		size = 4 * (half & 0x7f);
		insn_compute(insn, OP_ADD, SP, SP, half & 0x80 ? -size : size);
		break;
	case 0x1:
	case 0x3:
	case 0x9:
	case 0xb:
		insn->cond = COND_REGISTER;
		insn_jump(insn, OP_BRANCH,
			  at + 4 + THUMB + (bits(half, 9, 1) << 6 | bits(half, 3, 5) << 1));
		break;
	case 0x2:
	case 0xa:
		insn->regs = REG(half & 7);
		break;
	case 0x4:
	case 0x5:
		regs |= bits(half, 8, 1) << LR;
		size = 4 * count_bits(regs);
		insn_transfer(insn, false, regs, SP, -size, -size);
		break;
	case 0xc:
	case 0xd:
		regs |= bits(half, 8, 1) << PC;
		insn_transfer(insn, true, regs, SP, 0, 4 * count_bits(regs));
		break;
	case 0xf:
		if (half & 0xf)
			insn_jump(insn, bits(half, 4, 4) == 0xf ? OP_INVALID : OP_IT, half & 0xff);
		break;
	default:
		if ((half & ~8u) != 0xb650) /* SETEND */
			insn->op = OP_INVALID;
	}
}

static void narrow_conditional(uint32_t half, uint32_t at, struct insn *insn)
{
	uint32_t cond = bits(half, 8, 4);

	if (cond >= COND_ALWAYS) {
		insn->op = cond == COND_ALWAYS ? OP_INVALID : OP_SVC;
		return;
	}
	insn->cond = (uint8_t)cond;
	insn_jump(insn, OP_BRANCH, at + 4 + THUMB + sign_extend(half << 1, 9));
}

/* A6.2 */
static inline ALWAYS_INLINE void narrow(const struct unwind_range *code, uint32_t half, uint32_t at,
					struct insn *insn)
{
	uint32_t low = half & 7, mid = bits(half, 3, 3), high = bits(half, 8, 3),
		 byte = half & 0xff;

	switch (half >> 11) {
	case 0x00:
		if (!half) /* padding, or outside the code */
			insn->op = OP_INVALID;
		else
			insn_compute(insn, half < 0x40 ? OP_ADD : OP_SHIFT, low, mid, half >> 6);
		break;
	case 0x03:
		if (half & 0x400)
			insn_compute(insn, OP_ADD, low, mid,
				     half & 0x200 ? -bits(half, 6, 3) : bits(half, 6, 3));
		else
			insn->regs = REG(low);
		break;
	case 0x04:
		insn_compute(insn, OP_CONSTANT, high, high, byte);
		break;
	case 0x05:
		insn_compare(insn, high, byte);
		break;
	case 0x06:
		insn_compute(insn, OP_ADD, high, high, byte);
		break;
	case 0x07:
		insn_compute(insn, OP_ADD, high, high, -byte);
		break;
	case 0x08:
		if (half & 0x400)
			high_registers(code, half, at, insn);
		else if (high != 2 || bits(half, 6, 2) == 1) /* not TST, CMP or CMN */
			insn->regs = REG(low);
		break;
	case 0x09:
		insn_compute(insn, OP_LITERAL, high, high, literal_base(at) + 4 * byte);
		break;
	case 0x0a:
		if (high >= 6)
			insn->regs = REG(low);
		break;
	case 0x01:
	case 0x02:
	case 0x0b:
	case 0x0d:
	case 0x0f:
	case 0x11:
		insn->regs = REG(low);
		break;
	case 0x12:
	case 0x13:
		insn_transfer(insn, half & 0x800, REG(high), SP, 4 * byte, 0);
		break;
	case 0x14:
		insn->regs = REG(high);
		break;
	case 0x15:
		insn_compute(insn, OP_ADD, high, SP, 4 * byte);
		break;
	case 0x16:
	case 0x17:
		narrow_miscellaneous(half, at, insn);
		break;
	case 0x18:
		insn->regs = REG(high);
		break;
	case 0x19:
		insn->regs = REG(high) | byte;
		break;
	case 0x1a:
	case 0x1b:
		narrow_conditional(half, at, insn);
		break;
	case 0x1c:
		insn_jump(insn, OP_BRANCH, at + 4 + THUMB + sign_extend(half << 1, 12));
		break;
	}
}

/* A6.3.6 */
static void pair_or_exclusive(uint32_t word, uint32_t at, struct insn *insn)
{
	uint32_t offset = 4 * (word & 0xff), rt = RT(word), rt2 = RD(word);
	bool load = bits(word, 20, 1);

	if (word & 0x01200000) {
		insn_indexed(insn, load, REG(rt) | REG(rt2), RN(word),
			     bits(word, 23, 1) ? offset : -offset, bits(word, 24, 1),
			     bits(word, 21, 1));
		insn->descending = rt > rt2;
		if (rt == PC || rt2 == PC)
			insn->op = OP_INVALID;
	} else if ((word & 0x00f0ffe0) != 0x00d0f000) {
		if (!load)
			insn_writes(insn, REG(bits(word, 23, 1) ? RM(word) : rt2));
		else
			insn_writes(insn, REG(rt) | ((word & 0x8000f0) == 0x800070 ? REG(rt2) : 0));
	} else if (RN(word) == PC) {
		insn_table(insn, word & 0x10 ? TABLE_HALVES : TABLE_BYTES, at + 4, RM(word));
	} else {
		insn->op = OP_GOTO;
	}
}

static bool is_test(uint32_t word)
{
	uint32_t op = bits(word, 21, 4);

	return RD(word) == PC && bits(word, 20, 1) &&
	       (op == ALU_AND || op == ALU_EOR || op == ALU_ADD || op == ALU_SUB);
}

/* A6.3.11 */
static void alu_register(uint32_t word, struct insn *insn)
{
	uint32_t op = bits(word, 21, 4);
	bool plain = !(word & 0x70f0);

	if (word & 0x8000)
		insn->op = OP_INVALID;
	else if (is_test(word))
		return;
	else if (plain && op == ALU_ORR && RN(word) == PC)
		insn_compute(insn, OP_ADD, RD(word), RM(word), 0);
	else if (plain && (op == ALU_ADD || op == ALU_SUB))
		insn_combine(insn, op == ALU_ADD ? OP_ADD_REG : OP_SUB_REG, RD(word), RN(word),
			     RM(word));
	else
		insn_writes(insn, REG(RD(word)));
}

static uint32_t imm12(uint32_t word)
{
	return bits(word, 26, 1) << 11 | bits(word, 12, 3) << 8 | (word & 0xff);
}

/* A6.3.2 */
static uint32_t expand_immediate(uint32_t imm)
{
	static const uint32_t repeat[4] = { 1, 0x00010001, 0x01000100, 0x01010101 };

	if (imm < 0x400)
		return (imm & 0xff) * repeat[imm >> 8];
	return (0x80 | (imm & 0x7f)) << (32 - (imm >> 7));
}

/* A6.3.1 */
static void alu_immediate(uint32_t word, struct insn *insn)
{
	uint32_t op = bits(word, 21, 4), imm = expand_immediate(imm12(word)), rd = RD(word);

	if (is_test(word)) {
		if (op == ALU_SUB)
			insn_compare(insn, RN(word), imm);
	} else if (op == ALU_ADD || op == ALU_SUB) {
		insn_compute(insn, OP_ADD, rd, RN(word), op == ALU_ADD ? imm : -imm);
	} else if ((op == ALU_ORR || op == ALU_ORN) && RN(word) == PC) {
		insn_compute(insn, OP_CONSTANT, rd, rd, op == ALU_ORR ? imm : ~imm);
	} else {
		insn_writes(insn, REG(rd));
	}
}

/* A6.3.3 */
static void plain_immediate(uint32_t word, struct insn *insn)
{
	uint32_t op = bits(word, 20, 5), imm = imm12(word), rd = RD(word);

	if (op == 0x00 || op == 0x0a)
		insn_compute(insn, OP_ADD, rd, RN(word), op ? -imm : imm);
	else if (op == 0x04 || op == 0x0c)
		insn_compute(insn, op & 8 ? OP_MOVT : OP_CONSTANT, rd, rd, RN(word) << 12 | imm);
	else
		insn_writes(insn, REG(rd));
}

/* A6.3.4 */
static void branch_or_control(uint32_t word, uint32_t at, struct insn *insn)
{
	uint32_t sign = bits(word, 26, 1), j1 = bits(word, 13, 1), j2 = bits(word, 11, 1);
	uint32_t offset = (word & 0x7ff) << 1;

	if (word & 0x5000) {
		offset |= sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 |
			  bits(word, 16, 10) << 12;
		insn_jump(insn, word & 0x4000 ? OP_CALL : OP_BRANCH,
			  sign_extend(offset, 25) +
				  (word & 0x1000 ? at + 4 + THUMB : literal_base(at)));
		if ((word & 0x1001) == 1)
			insn->op = OP_INVALID;
	} else if (bits(word, 22, 4) < COND_ALWAYS) {
		offset |= sign << 20 | j2 << 19 | j1 << 18 | bits(word, 16, 6) << 12;
		insn->cond = (uint8_t)bits(word, 22, 4);
		insn_jump(insn, OP_BRANCH, at + 4 + THUMB + sign_extend(offset, 21));
	} else if (bits(word, 21, 6) == 0x1f) { /* MRS */
		insn_writes(insn, REG(RD(word)));
	} else if (bits(word, 22, 5) != 0x0e) { /* not MSR, a hint or a barrier */
		insn->op = OP_INVALID;
	}
}

/* A6.3.7 to A6.3.10 */
static void transfer(uint32_t word, uint32_t at, struct insn *insn)
{
	uint32_t rt = RT(word), rn = RN(word), offset = word & 0xfff;
	bool load = bits(word, 20, 1), before = true, writeback = false, indexed = false;

	if (rn == PC) {
		offset = bits(word, 23, 1) ? offset : -offset;
	} else if (!bits(word, 23, 1)) {
		indexed = !(word & 0x800);
		before = word & 0x400;
		writeback = !indexed && word & 0x100;
		offset = word & 0x200 ? word & 0xff : -(word & 0xff);
	}
	if (bits(word, 21, 2) == 3 || (indexed && word & 0x7c0) || (rn == PC && !load))
		insn->op = OP_INVALID;
	else if (bits(word, 21, 2) != 2) /* "to the PC" is a preload */
		insn_writes(insn, (load && rt != PC ? REG(rt) : 0) | (writeback ? REG(rn) : 0));
	else if (indexed && load && rt == PC)
		insn_table(insn, TABLE_ADDRESSES, next_word(at + 4), RM(word));
	else if (indexed)
		insn_writes(insn, load ? REG(rt) : 0);
	else if (load && rt == PC && (rn == PC || rn == IP))
		insn_jump(insn, OP_VENEER, 0);
	else if (rn == PC)
		insn_compute(insn, OP_LITERAL, rt, rt, literal_base(at) + offset);
	else
		insn_indexed(insn, load, REG(rt), rn, offset, before, writeback);
}

/* A6.3.12, A6.3.16, A6.3.17 */
static void shift_or_multiply(uint32_t word, struct insn *insn)
{
	bool is_long = bits(word, 23, 2) == 3 && bits(word, 4, 4) != 0xf;

	if (!bits(word, 24, 1) && RT(word) != PC)
		insn->op = OP_INVALID;
	else
		insn_writes(insn, REG(RD(word)) | (is_long ? REG(RT(word)) : 0));
}

/* A6.3 */
static NOINLINE void wide(uint32_t word, uint32_t at, struct insn *insn)
{
	insn->size = 4;
	switch (bits(word, 25, 4)) {
	case 0x4:
		if (bits(word, 22, 1))
			pair_or_exclusive(word, at, insn);
		else if (bits(word, 23, 1) == bits(word, 24, 1) || word & REG(SP))
			insn->op = OP_INVALID;
		else
			unwind_decode_multiple(word, insn);
		break;
	case 0x5:
		alu_register(word, insn);
		break;
	case 0x8:
	case 0x9:
	case 0xa:
	case 0xb:
		if (word & 0x8000)
			branch_or_control(word, at, insn);
		else if (bits(word, 25, 1))
			plain_immediate(word, insn);
		else
			alu_immediate(word, insn);
		break;
	case 0xc:
		if ((word & 0x01100000) == 0x01000000)
			unwind_decode_vector_transfer(word, insn);
		else
			transfer(word, at, insn);
		break;
	case 0xd:
		shift_or_multiply(word, insn);
		break;
	default:
		if (bits(word, 24, 2) != 3) /* else NEON arithmetic */
			unwind_decode_coprocessor(word, insn);
	}
}

/* Thumb-1 has no TBB, so GCC calls a helper that jumps through the table after the call. */
static void switch_helper(const struct unwind_range *code, uint32_t at, struct insn *insn)
{
	uint32_t callee = insn->imm - THUMB;

	if ((half_at(code, callee) | 1) != 0xb403 || half_at(code, callee + 2) != 0x4671)
		return; /* not "push {[r0,] r1}; mov r1, lr" */
	if (half_at(code, callee + 8) == 0x5c09) /* LDRB */
		insn_table(insn, TABLE_BYTES, at + 4, 0);
	else if (half_at(code, callee + 10) == 0x5a09) /* LDRH */
		insn_table(insn, TABLE_HALVES, at + 4, 0);
	else
		insn->op = OP_GOTO;
}

void unwind_decode_thumb(const struct unwind_range *code, uint32_t at, struct insn *insn)
{
	uint32_t half = half_at(code, at);

	insn_begin(insn, 2);
	if (!thumb_is_wide(half)) {
		narrow(code, half, at, insn);
	} else if (range_has(code, at, 4)) {
		wide(half << 16 | half_at(code, at + 2), at, insn);
		if (insn->op == OP_CALL && insn->imm & THUMB)
			switch_helper(code, at, insn);
	} else {
		insn->op = OP_INVALID;
	}
}
