/* SPDX-License-Identifier: GPL-2.0 */
/* The true call stack of one thread, kept by watching it run. Shares nothing with the unwinder. */
#ifndef ORACLE_SHADOW_H
#define ORACLE_SHADOW_H

#include <stdbool.h>
#include <stdint.h>

#define SHADOW_MAX_DEPTH 4096

enum shadow_kind {
	SHADOW_UNSEEN,
	SHADOW_CALL,
	SHADOW_BRANCH,
	SHADOW_OTHER
};

struct shadow_frame {
	uint32_t address; /* where this frame resumes */
	uint32_t sp;
	bool interrupted; /* by a signal, rather than making a call */
	uint64_t hash; /* of this frame and all outside it */
};

struct shadow {
	uint32_t depth;
	uint32_t sequel; /* the address after the last instruction, or 0 */
	uint32_t last_sp;
	enum shadow_kind last_kind;
	bool in_long_jump; /* SP has left the frames, and the PC has not yet: there is no truth */
	struct shadow_frame frames[SHADOW_MAX_DEPTH]; /* outermost first */
};

/* Capstone's opinion of the instruction at pc. */
enum shadow_kind shadow_classify(uint32_t pc, uint32_t size, bool thumb);

/* To be called before each instruction runs; regs is r0-r14. */
void shadow_step(struct shadow *shadow, const uint32_t *regs, uint32_t pc, uint32_t size,
		 enum shadow_kind kind);

void shadow_system_call(struct shadow *shadow, int64_t number, uint32_t first, uint32_t second);

#endif
