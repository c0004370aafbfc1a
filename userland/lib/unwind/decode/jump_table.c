// SPDX-License-Identifier: MIT
#include "lib/unwind/decode/jump_table.h"

#define MAX_CASES 1024
#define MAX_CASE_DISTANCE (256u << 10)

static uint32_t case_size(uint32_t kind)
{
	return kind == TABLE_BYTES ? 1 : kind == TABLE_HALVES ? 2 : 4;
}

static bool is_branch(const struct unwind_range *code, uint32_t at, uint32_t mode)
{
	uint32_t word = word_at(code, at);

	return mode == THUMB ? (word & 0xd000f800) == 0x9000f000 : word >> 24 == 0xea;
}

static uint32_t case_target(const struct unwind_range *code, const struct jump_table *cases)
{
	uint32_t at = cases->entry;

	switch (cases->kind) {
	case TABLE_BYTES:
		return cases->table + THUMB + 2 * bits(half_at(code, at & ~1u), 8 * (at & 1), 8);
	case TABLE_HALVES:
		return cases->table + THUMB + 2 * half_at(code, at);
	case TABLE_ADDRESSES:
		return word_at(code, at);
	case TABLE_OFFSETS:
		return cases->table + word_at(code, at);
	default:
		if (at != cases->table && !is_branch(code, at, cases->mode))
			return 0;
		return at | cases->mode;
	}
}

/* A table ends where its bound says, where its first case begins, or at a wild entry. */
uint32_t unwind_jump_table_next(const struct unwind_range *code, struct jump_table *cases)
{
	uint32_t target = case_target(code, cases), entry = cases->entry;

	if (entry >= cases->end || (target & THUMB) != cases->mode ||
	    target - entry + MAX_CASE_DISTANCE > 2 * MAX_CASE_DISTANCE)
		return 0;
	cases->entry += case_size(cases->kind);
	if (cases->kind == TABLE_BRANCHES || target < cases->table)
		return target;
	if (target < cases->entry)
		return 0;
	if (target < cases->end)
		cases->end = target & ~THUMB;
	return target;
}

void unwind_jump_table_open(struct jump_table *cases, const struct insn *insn, uint32_t pc,
			    uint32_t count)
{
	cases->table = insn->imm;
	cases->entry = insn->imm;
	cases->kind = insn->rd;
	cases->mode = pc & THUMB;
	if (!count || count > MAX_CASES)
		count = MAX_CASES;
	cases->end = insn->imm + case_size(insn->rd) * count;
}
