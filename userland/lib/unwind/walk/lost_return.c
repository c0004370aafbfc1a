// SPDX-License-Identifier: MIT
/*
 * For a function that has destroyed its return address: of the places in its file that call it,
 * takes the one whose frame is on the stack. There must be exactly one.
 */
#include "lib/unwind/walk/walk.h"

#define MAX_CALLERS 32

/* The outermost function of a C program calls main through a pointer, and then exit. */
static bool follows_return_of_main(const struct site *call)
{
	uint32_t callee;

	return unwind_follows_call(call->image, call->code, call->pc - 4, &callee) && !callee;
}

/* The frame must end with a return from a call of its function, or at the process's arguments. */
static bool has_frame(struct walk *walk, const struct site *call)
{
	struct unwind_caller outer = { 0, 0, 0, 0 };

	if (unwind_leads_to_call(walk, walk_resolve(walk, walk->at.pc, KEY_RETURN), &outer) &&
	    unwind_follows_call_of(walk, outer.pc,
				   (unwind_find_prologue(call, call->pc) & ~THUMB) + walk->at.pc -
					   call->pc))
		return true;
	return outer.sp && follows_return_of_main(call) && unwind_is_first_sp(walk, outer.sp);
}

enum unwind_stop unwind_choose_caller(struct walk *walk)
{
	uint32_t found = 0, count = 0, entry, bias;
	struct site call;

	if (!walk_locate(walk, walk->at.pc, false, &call))
		return UNWIND_NO_RULE;
	entry = call.pc;
	bias = walk->at.pc - entry;
	for (call.pc = 0; (call.pc = unwind_next_caller(&call, entry, call.pc));) {
		if (++count > MAX_CALLERS)
			return UNWIND_NO_RULE;
		walk->at.pc = call.pc + bias;
		if (!has_frame(walk, &call))
			continue;
		if (found)
			return UNWIND_NO_RULE;
		found = walk->at.pc;
	}
	walk->at.pc = found;
	return found ? GO_ON : UNWIND_NO_RULE;
}
