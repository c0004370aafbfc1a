/* SPDX-License-Identifier: MIT */
/* A bounded depth-first search of the paths that start at an instruction. */
#ifndef UNWIND_EXPLORE_H
#define UNWIND_EXPLORE_H

#include "machine.h"

#define MAX_PENDING 128
#define NR_VISITED 1024
#define COND_NONE 0xff

/* What is known of the flags where a search starts. */
struct conditions {
	uint8_t it; /* the processor's ITSTATE */
	uint8_t assumed; /* a condition that holds until the next branch, or COND_NONE */
};

struct path {
	struct machine machine;
	uint32_t pc; /* bit 0: Thumb */
	struct conditions conditions;
};

struct pending {
	struct path path;
	/* For a switch: the cases still to try. */
	uint32_t table, entry, end;
	uint32_t kind;
};

enum event {
	EVENT_DONE,
	EVENT_GOAL,
	EVENT_JUMP, /* insn left through a register or memory; the path has ended */
	EVENT_PUSHES_LR, /* insn is about to run */
	EVENT_CALL, /* likewise; only if report_calls */
};

struct explorer {
	const struct unwind_range *code;
	struct path path;
	struct insn insn;
	uint32_t at; /* the address of insn, with the Thumb bit */
	uint32_t goal; /* or 0 */
	uint32_t steps_left;
	bool report_calls;
	bool gave_up; /* some paths were not followed */
	uint8_t resume;
	uint32_t oldest, newest;
	uint32_t search; /* numbers the searches, so that visited need not be cleared */
	struct {
		uint32_t pc, search;
	} visited[NR_VISITED];
	struct pending pending[MAX_PENDING];
};

void unwind_explore_from(struct explorer *explorer, const struct unwind_range *code, uint32_t pc,
			 uint32_t goal, uint32_t max_steps);
enum event unwind_explore(struct explorer *explorer);

/* Drops the path that gave the last event. */
void unwind_explore_abandon(struct explorer *explorer);

#endif
