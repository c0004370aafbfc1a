// SPDX-License-Identifier: MIT
/* Gives the inner loops the piece of the stack that the walk has come to. */
#include "lib/unwind/walk/walk.h"

void unwind_walk_cached(struct walk *walk, uint32_t ceiling)
{
	const struct unwind_range *stack = walk->stack;
	struct run run;

	if (!range_has(stack, walk->at.sp, 4)) {
		stack = unwind_find_stack(walk->request, walk->at.sp);
		if (!stack->size)
			return;
		walk->stack = stack;
	}
	run.entries = walk->unwinder->cache.entries;
	run.mask = walk->unwinder->cache.mask;
	run.tag = cache_tag(walk->request->space->id, KEY_RETURN | KEY_IN_SPACE);
	run.copy = (uintptr_t)stack->bytes - stack->start;
	run.ceiling = ceiling < stack->start + stack->size ? ceiling : stack->start + stack->size;
	run.at = walk->at;
	run.next = walk->next;
	run.end = walk->end;
	run.plain = walk->plain;
	unwind_run(&run);
	walk->at = run.at;
	walk->next = run.next;
	walk->plain = run.plain;
}
