/* SPDX-License-Identifier: MIT */
/* Reads the jump table of a switch. */
#ifndef UNWIND_JUMP_TABLE_H
#define UNWIND_JUMP_TABLE_H

#include "lib/unwind/decode/insn.h"

struct jump_table {
	uint32_t table, entry, end;
	uint8_t kind;
	uint8_t mode;
};

/* For the OP_TABLE at pc. count is the number of cases, or 0 if that is not known. */
void unwind_jump_table_open(struct jump_table *cases, const struct insn *insn, uint32_t pc,
			    uint32_t count);

/* The next case's address with its Thumb bit, or 0. */
uint32_t unwind_jump_table_next(const struct unwind_range *code, struct jump_table *cases);

#endif
