// SPDX-License-Identifier: MIT
/*
 * A frame of unknown size ends with its return address, which follows a call of this very
 * function. An earlier call may have left another on the stack, so there must be just one.
 */
#include "lib/unwind/walk/walk.h"

#define MAX_FRAME_SIZE 1024
#define SAVED_SIZE 40 /* r4-r12 and LR */

enum unwind_stop unwind_step_growing(struct walk *walk, uint32_t prologue)
{
	uint32_t end = 0, word;

	for (uint32_t size = SAVED_SIZE; size <= MAX_FRAME_SIZE; size += 4) {
		enum unwind_stop stop = unwind_read_stack(walk, walk->at.sp + size - 4, &word);

		if (stop != GO_ON && !end)
			return stop;
		if (stop != GO_ON)
			break;
		if (!unwind_follows_call_of(walk, word, prologue))
			continue;
		if (end)
			return UNWIND_NO_RULE;
		end = walk->at.sp + size;
	}
	if (!end)
		return UNWIND_NO_RULE;
	walk->at = (struct unwind_caller){ walk_stack_word(walk, end - 4), end,
					   walk_stack_word(walk, end - 28),
					   walk_stack_word(walk, end - 12) };
	walk->regs = NULL;
	return GO_ON;
}
