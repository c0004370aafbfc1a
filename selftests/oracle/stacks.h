/* SPDX-License-Identifier: GPL-2.0 */
/* True call stacks, and those that wait for a coroutine to resume. */
#ifndef ORACLE_STACKS_H
#define ORACLE_STACKS_H

#include <stdbool.h>
#include <stdint.h>

#define SHADOW_MAX_DEPTH 4096

struct shadow_frame {
	uint32_t address; /* where this frame resumes */
	uint32_t sp;
	const uint32_t *interrupted; /* r0-r15 in the signal frame, or NULL if it made a call */
	uint32_t left_sp; /* if so, that of the thread at the time: see struct shadow */
	uint64_t hash; /* of this frame and all outside it */
};

struct call_stack {
	uint32_t base; /* SP at the start */
	uint32_t planted; /* the return address that a coroutine was given in place of a caller */
	uint32_t depth;
	struct shadow_frame *frames; /* outermost first, with room for SHADOW_MAX_DEPTH */
};

void stack_push(struct call_stack *stack, uint32_t address, uint32_t sp);

/* Drops the frames that a jump to sp leaves. False if sp is not on this stack above lowest_sp. */
bool stack_land(struct call_stack *stack, uint32_t lowest_sp, uint32_t pc, uint32_t sp);

/* Keeps a copy for stack_resume(). Go moves stacks, so r10, its goroutine, names one too. */
void stack_park(const struct call_stack *stack, uint32_t lowest_sp, uint32_t r10);

/* Replaces stack with the parked one that a jump to pc with these registers goes on with. */
bool stack_resume(struct call_stack *stack, uint32_t pc, uint32_t sp, uint32_t r10);

#endif
