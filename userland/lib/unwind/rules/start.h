/* SPDX-License-Identifier: MIT */
/* What the code says about where a stack starts. */
#ifndef UNWIND_START_H
#define UNWIND_START_H

#include "lib/unwind/rules/sources.h"

/* start.c */

#define MAX_ENTRY_SIZE 256
#define MAX_HANDOVER_SIZE 96

/*
 * Whether jumps and veneers lead from start to the site. A path ends where it saves LR, unless it
 * is given steps_in_frame to go on with.
 */
bool unwind_is_reached_from(const struct site *site, uint32_t start, uint32_t steps_in_frame);

/* For entry code that has no use for LR. Any other is found by the walk, at its return address. */
bool unwind_in_process_entry(const struct site *site);

/* Whether the code after a call leaves through a register with LR unchanged, as a loader does. */
bool unwind_jumps_away(const struct site *site);

/* Whether the site runs on a stack that its function has just loaded, or taken from an argument. */
bool unwind_after_stack_switch(const struct site *site, bool by_argument);

/* Whether an address that follows no call is code that a coroutine is given to return to. */
bool unwind_is_planted(const struct site *site);

/* Go plants an address inside a function, after a NOP that stands for the call. */
bool unwind_in_goroutine_entry(const struct site *site);

/* How a function can start a new stack and leave its own return address there in LR. */
enum handover {
	HANDOVER_NONE,
	HANDOVER_CLONE, /* *svc is the system call */
	HANDOVER_SWITCH,
};

enum handover unwind_handover_of(const struct unwind_range *code, uint32_t pc, uint32_t *svc);

/* clone.c */

/* If the instruction at svc is clone, the first one that only the child runs; else 0. */
uint32_t unwind_new_thread_start(const struct unwind_range *code, uint32_t svc);

/* The site is on the child's side of a clone at most distance before it. */
bool unwind_in_thread_entry(const struct site *site, uint32_t distance);

/* Parent and child share the test of r0 and the branch that parts them. */
bool unwind_just_cloned(const struct site *site);

/* The child of the clone at svc, or of any in the file if that is 0, jumps to the site's function. */
bool unwind_is_started_by_clone(const struct site *site, uint32_t svc);

#endif
