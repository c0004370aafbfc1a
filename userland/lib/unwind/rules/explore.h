/* SPDX-License-Identifier: MIT */
/* A bounded depth-first search of the paths that start at an instruction. */
#ifndef UNWIND_EXPLORE_H
#define UNWIND_EXPLORE_H

#include "lib/unwind/plain/cache.h"
#include "lib/unwind/decode/jump_table.h"
#include "lib/unwind/rules/machine.h"

#define MAX_PENDING 128
#define NR_VISITED 1024
#define MAX_WAYPOINTS 256
#define COND_NONE 0xff
#define FRAME_REGS (REG(R7) | REG(R11) | REG(SP) | REG(LR) | REG(PC))

/* What is known of the flags where a search starts. */
struct conditions {
	uint8_t it; /* the processor's ITSTATE */
	uint8_t assumed; /* a condition that holds until the next branch, or COND_NONE */
} __attribute__((aligned(2)));

struct path {
	struct machine machine;
	uint32_t pc; /* bit 0: Thumb */
	struct conditions conditions;
	uint16_t waypoint; /* the last one passed, or 0 */
};

/* A branch target that a path passed with SP where it started. */
struct waypoint {
	uint32_t pc;
	uint16_t previous;
	bool confirmed; /* the path went on to something that only this function would do */
};

struct pending {
	struct path path;
	struct jump_table cases; /* for a switch, those still to try; else the table is 0 */
};

enum event {
	EVENT_DONE,
	EVENT_GOAL,
	EVENT_KNOWN, /* the path has come to an address whose rule is in known */
	EVENT_JUMP, /* insn left through a register or memory; the path has ended */
	EVENT_PROLOGUE, /* insn pushes LR, or follows a pop of LR; it is about to run */
	EVENT_CALL, /* likewise; only if report_calls */
	EVENT_RELOAD, /* likewise, insn loads SP alone from the stack; only if report_reloads */
};

struct explorer {
	const struct unwind_range *code;
	struct path path;
	struct insn insn;
	uint32_t at; /* the address of insn, with the Thumb bit */
	uint32_t goal; /* or 0 */
	uint32_t steps_left;
	bool report_calls, report_reloads;
	bool calls_keep_r3;
	bool gave_up; /* some paths were not followed */
	bool fast_forward; /* do not follow the values of ordinary registers */
	uint8_t resume;
	const struct cache *cache; /* if set, paths end at RULE_BODY rules under this tag */
	uint32_t tag;
	const struct rule *known;
	uint32_t nr_waypoints, blocks_to_skip;
	struct waypoint waypoints[MAX_WAYPOINTS];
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

/* fast_forward.c: moves the path over Thumb instructions that cannot touch the frame, up to the goal. */
void unwind_fast_forward(const struct unwind_range *code, struct path *path, uint32_t goal);

/* The same for a bare PC: gives the first instruction from there that may need decoding. */
uint32_t unwind_skip_plain(const struct unwind_range *code, uint32_t pc, uint32_t goal);

/* Marks the waypoints of the path that gave the last event. */
void unwind_explore_confirm(struct explorer *explorer);

/* Drops the path that gave the last event. */
void unwind_explore_abandon(struct explorer *explorer);

#endif
