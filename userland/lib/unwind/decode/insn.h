/* SPDX-License-Identifier: MIT */
/* An ARM or Thumb instruction, reduced to what it does to registers, the stack and the PC. */
#ifndef UNWIND_INSN_H
#define UNWIND_INSN_H

#include "lib/unwind/code.h"
#include "lib/unwind/plain/rule.h"

enum insn_op {
	OP_OTHER, /* writes something we do not follow to regs */
	OP_ADD, /* rd = rn + imm; also a move */
	OP_ADD_REG, /* rd = rn + rm */
	OP_SUB_REG, /* rd = rn - rm */
	OP_SHIFT, /* rd = rn << imm */
	OP_CONSTANT, /* rd = imm */
	OP_MOVT, /* the top half of rd = imm */
	OP_LITERAL, /* rd = the word at address imm */
	OP_COMPARE, /* rn with imm */
	OP_LOAD, /* regs from the words at rn + imm; then rn += step */
	OP_STORE, /* regs to the words at rn + imm; then rn += step */
	OP_SVC,
	/* The rest, and an OP_LOAD of the PC, decide which instruction comes next. */
	OP_IT, /* imm is the condition and mask */
	OP_BRANCH, /* to imm, whose bit 0 says Thumb */
	OP_CALL, /* to imm, or through a register if that is 0 */
	OP_BX, /* to rm */
	OP_GOTO, /* to a computed address in the same mode */
	OP_VENEER, /* to another function, in a way that only linkers use; at imm, unless 0 */
	OP_TABLE, /* through the table at imm, indexed by rm; rd is an enum table_kind */
	OP_INVALID, /* undefined, a trap, or not for user mode */
};

enum table_kind {
	TABLE_BYTES, /* TBB */
	TABLE_HALVES, /* TBH */
	TABLE_ADDRESSES,
	TABLE_OFFSETS, /* words relative to the table */
	TABLE_BRANCHES, /* four-byte instructions */
};

enum {
	COND_NOT_EQUAL = 1,
	COND_HIGHER = 8,
	COND_ALWAYS = 14,
	COND_REGISTER = 15, /* CBZ and CBNZ, which ignore the flags */
};

struct insn {
	uint8_t op;
	uint8_t size;
	uint8_t cond;
	bool descending; /* a pair whose higher register is at the lower address */
	uint8_t rd, rn, rm;
	/* The registers stored, or else written, apart from those that step or a call changes. */
	uint32_t regs;
	uint32_t imm;
	uint32_t step;
};

void unwind_decode_arm(const struct unwind_range *code, uint32_t at, struct insn *insn);
void unwind_decode_thumb(const struct unwind_range *code, uint32_t at, struct insn *insn);

static inline ALWAYS_INLINE void decode(const struct unwind_range *code, uint32_t pc,
					struct insn *insn)
{
	if (pc & THUMB)
		unwind_decode_thumb(code, pc - THUMB, insn);
	else
		unwind_decode_arm(code, pc, insn);
}

static inline ALWAYS_INLINE bool thumb_is_wide(uint32_t first_half)
{
	return first_half >= 0xe800;
}

static inline ALWAYS_INLINE bool insn_changes_flow(const struct insn *insn)
{
	return insn->op > OP_IT || (insn->op == OP_LOAD && insn->regs & REG(PC));
}

/* Nothing runs on into the next instruction, unless an IT block makes this one conditional. */
static inline bool insn_ends_block(const struct insn *insn)
{
	return insn->cond == COND_ALWAYS && insn->op != OP_CALL && insn_changes_flow(insn);
}

/* What the two decoders build instructions with. */

static inline ALWAYS_INLINE void insn_begin(struct insn *insn, uint32_t size)
{
	insn->op = OP_OTHER;
	insn->size = (uint8_t)size;
	insn->cond = COND_ALWAYS;
	insn->descending = false;
	insn->regs = 0;
}

static inline ALWAYS_INLINE void insn_writes(struct insn *insn, uint32_t regs)
{
	insn->regs = regs;
	if (regs & REG(PC))
		insn->op = OP_INVALID;
}

static inline ALWAYS_INLINE void insn_compute(struct insn *insn, enum insn_op op, uint32_t rd,
					      uint32_t rn, uint32_t imm)
{
	insn->op = op;
	insn->rd = (uint8_t)rd;
	insn->rn = (uint8_t)rn;
	insn->imm = imm;
	insn_writes(insn, REG(rd));
}

static inline ALWAYS_INLINE void insn_combine(struct insn *insn, enum insn_op op, uint32_t rd,
					      uint32_t rn, uint32_t rm)
{
	insn->rm = (uint8_t)rm;
	insn_compute(insn, op, rd, rn, 0);
}

static inline ALWAYS_INLINE void insn_compare(struct insn *insn, uint32_t rn, uint32_t imm)
{
	insn->op = OP_COMPARE;
	insn->rn = (uint8_t)rn;
	insn->imm = imm;
}

static inline ALWAYS_INLINE void insn_transfer(struct insn *insn, bool load, uint32_t regs,
					       uint32_t rn, uint32_t offset, uint32_t step)
{
	insn->op = load ? OP_LOAD : OP_STORE;
	insn->regs = regs;
	insn->rn = (uint8_t)rn;
	insn->imm = offset;
	insn->step = step;
}

/* The P, U and W bits (24, 23 and 21) of the single and paired transfers. */
static inline ALWAYS_INLINE void insn_indexed(struct insn *insn, bool load, uint32_t regs,
					      uint32_t rn, uint32_t offset, bool before,
					      bool writeback)
{
	insn_transfer(insn, load, regs, rn, before ? offset : 0, writeback ? offset : 0);
}

static inline ALWAYS_INLINE void insn_jump(struct insn *insn, enum insn_op op, uint32_t target)
{
	insn->op = op;
	insn->imm = target;
}

static inline ALWAYS_INLINE void insn_bx(struct insn *insn, uint32_t rm)
{
	insn->op = OP_BX;
	insn->rm = (uint8_t)rm;
}

static inline ALWAYS_INLINE void insn_table(struct insn *insn, enum table_kind kind, uint32_t table,
					    uint32_t index)
{
	insn_jump(insn, OP_TABLE, table);
	insn->rd = kind;
	insn->rm = (uint8_t)index;
}

/* These are encoded alike in both modes, once a Thumb instruction's halves are joined. */
void unwind_decode_multiple(uint32_t word, struct insn *insn);
void unwind_decode_coprocessor(uint32_t word, struct insn *insn);
void unwind_decode_vector_transfer(uint32_t word, struct insn *insn);

#endif
