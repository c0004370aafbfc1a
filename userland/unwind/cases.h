/* SPDX-License-Identifier: MIT */
/* Reads the jump table of a switch. */
#ifndef UNWIND_CASES_H
#define UNWIND_CASES_H

#include "insn.h"

struct cases {
	uint32_t table, entry, end;
	uint8_t kind;
	uint8_t mode;
};

/* For the OP_TABLE at pc. count is the number of cases, or 0 if that is not known. */
void unwind_cases_open(struct cases *cases, const struct insn *insn, uint32_t pc, uint32_t count);

/* The next case's address with its Thumb bit, or 0. */
uint32_t unwind_cases_next(const struct unwind_range *code, struct cases *cases);

#endif
