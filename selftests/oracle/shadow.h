/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The true call stack of one thread, kept by watching it run. Shares nothing with the unwinder.
 *
 * Only a call or a signal makes a frame. A stack starts empty: with the thread, or where the thread
 * moves SP to memory that no known stack holds and then calls or jumps.
 */
#ifndef ORACLE_SHADOW_H
#define ORACLE_SHADOW_H

#include "classify.h"
#include "stacks.h"

struct shadow {
	struct call_stack stack;
	uint32_t sequel; /* the address after the last instruction, or 0 */
	uint32_t last_sp, last_lr;
	uint32_t r10; /* at the last call that has not returned */
	struct effects last;
	uint16_t copies_of_sp; /* registers that this function has computed from SP */
	/* If not 0, SP has left the frames from here, and the PC has not yet: there is no truth. */
	uint32_t left_sp;
	bool resumes; /* sigreturn has been called */
	uint32_t trampoline; /* what the last signal handler returns to */
	uint32_t nr_long_jumps;
	uint32_t landing_depth; /* after the last long jump; 0 if that left the stack */
};

/* To be called before each instruction runs; regs is r0-r14. */
void shadow_step(struct shadow *shadow, const uint32_t *regs, uint32_t pc, uint32_t size,
		 const struct effects *effects);

void shadow_system_call(struct shadow *shadow, int64_t number, uint32_t first, uint32_t second);

/*
 * False between a change of stacks and its jump, in a handler that interrupted that, and in one that
 * has changed where the thread resumes.
 */
bool shadow_is_known(const struct shadow *shadow);

#endif
