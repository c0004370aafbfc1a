/* SPDX-License-Identifier: GPL-2.0 */
/* Capstone's opinion of an instruction, as far as the shadow stack needs it. */
#ifndef ORACLE_CLASSIFY_H
#define ORACLE_CLASSIFY_H

#include <stdbool.h>
#include <stdint.h>

enum {
	SP = 13,
	LR = 14,
	PC = 15
};

enum flow {
	FLOW_OTHER,
	FLOW_CALL,
	FLOW_BRANCH, /* to a fixed address */
	FLOW_TO_LR, /* BX LR or MOV PC, LR */
};

struct effects {
	enum flow flow;
	uint16_t sources; /* the registers that its result is computed from; none for a load */
	uint16_t results;
	bool assigns_sp; /* from memory or another register, rather than adding to it */
};

struct effects classify(uint32_t pc, uint32_t size, bool thumb);

#endif
