// SPDX-License-Identifier: MIT
/*
 * libgcc's _Unwind_ functions save r0-r15 as a block at the top of their frame. A throw unwinds that
 * block in place, frame by frame, which destroys their own return address. The walk then goes on
 * from the frame that the throw has got to: those between have been left for good.
 *
 * The block is updated a word at a time, so its SP and addresses are checked against the stack.
 */
#include "lib/unwind/walk/walk.h"

#define MAX_FRAME_SIZE (16u << 10)
#define MAX_POP_SIZE 56

static uint32_t block_register(const struct walk *walk, uint32_t block_end, uint32_t reg)
{
	return walk_stack_word(walk, block_end - 4 * (16 - reg));
}

/* The address just above the first copy of the word in count slots from at, or 0. */
static uint32_t find_above(const struct walk *walk, uint32_t word, uint32_t at, uint32_t stride,
			   uint32_t count)
{
	for (; count; count--, at += stride)
		if (walk_stack_word(walk, at) == word)
			return at + 4;
	return 0;
}

/* A pop that is under way may already have replaced the register with the caller's. */
static uint32_t unless_popped(const struct walk *walk, uint32_t word, uint32_t sp)
{
	return find_above(walk, word, sp, 4, MAX_POP_SIZE / 4) ? 0 : word;
}

/*
 * The throw is resuming after a frame's cleanup, and LR is as it was. But __cxa_end_cleanup does not
 * keep its own return address, so that frame is known only by its call that threw, at pc.
 */
static void leave_cleaned_frame(struct walk *walk, uint32_t pc, struct unwind_caller *caller)
{
	const struct rule *rule = walk_resolve(walk, caller->pc, KEY_RETURN);
	struct unwind_caller outer;

	if (!rule || rule->kind != RULE_NONE)
		return;
	walk->at = *caller;
	walk->regs = NULL;
	if (unwind_leads_to_call(walk, walk_resolve(walk, pc, KEY_RETURN), &outer))
		*caller = outer;
}

/* For a frame whose registers the throw has popped into the block; frame is 0 if there is none. */
static enum unwind_stop go_on_at(const struct walk *walk, uint32_t pc, uint32_t frame,
				 struct unwind_caller *caller)
{
	if (frame)
		*caller = (struct unwind_caller){ pc, frame, block_register(walk, caller->sp, R7),
						  block_register(walk, caller->sp, R11) };
	return GO_ON;
}

enum unwind_stop unwind_follow_throw(struct walk *walk, struct unwind_caller *caller)
{
	uint32_t end = caller->sp, sp = block_register(walk, end, SP), lr = caller->pc;
	uint32_t pc = block_register(walk, end, PC), behind = sp - end, frame, word;

	if (!behind && lr == pc)
		return GO_ON;
	if (sp < end || sp & 3)
		return UNWIND_BAD_FRAME;
	if (unwind_read_stack(walk, sp, &word) != GO_ON)
		return UNWIND_STACK_CUT;
	/* LR has been popped, and SP is either past it or about to be moved there. */
	frame = behind && walk_stack_word(walk, sp - 4) == lr ? sp : 0;
	if (!frame && lr != pc)
		frame = find_above(walk, lr, sp, 4, MAX_POP_SIZE / 4);
	if (frame)
		return go_on_at(walk, lr, frame, caller);
	/* SP is somewhere in a frame, which starts above the slot that its address came from. */
	frame = find_above(walk, pc, sp - 4, -4u,
			   (behind < MAX_FRAME_SIZE ? behind : MAX_FRAME_SIZE) / 4);
	if (frame)
		*caller = (struct unwind_caller){
			pc, frame, unless_popped(walk, block_register(walk, end, R7), sp),
			unless_popped(walk, block_register(walk, end, R11), sp)
		};
	else if (behind > MAX_FRAME_SIZE)
		return UNWIND_BAD_FRAME;
	else if (lr != pc)
		leave_cleaned_frame(walk, pc, caller);
	else /* In a recursion, the LR just popped is the frame's own address again. */
		return go_on_at(walk, lr, find_above(walk, lr, sp, 4, MAX_POP_SIZE / 4), caller);
	return GO_ON;
}
