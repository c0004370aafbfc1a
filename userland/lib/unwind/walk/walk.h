/* SPDX-License-Identifier: MIT */
#ifndef UNWIND_WALK_H
#define UNWIND_WALK_H

#include "lib/unwind/plain/apply.h"
#include "lib/unwind/plain/run.h"
#include "lib/unwind/walk/resolve.h"

struct walk {
	struct unwinder *unwinder;
	const struct unwind_request *request;
	const struct unwind_regs *regs; /* of an interrupted frame; NULL in any other */
	struct unwind_caller at;
	const struct unwind_range *stack;
	struct unwind_frame *next, *end;
	struct unwind_frame *plain; /* every step from this frame on used a plain rule */
	/* The outermost interrupted frame so far, and its registers. */
	const struct unwind_frame *interrupted;
	const struct unwind_regs *interrupted_regs;
	/* What next was, when a failed step was last made another way. */
	const struct unwind_frame *second_try;
	uint32_t recovered; /* the value of another register that this frame's rule is based on */
	uint8_t recovered_reg;
	bool follows_records; /* a record of generated code has led to more such code */
};

static inline const struct rule *walk_resolve(const struct walk *walk, uint32_t address,
					      enum cache_key key)
{
	return unwind_resolve(walk->unwinder, walk->request->space, address, key);
}

static inline bool walk_locate(const struct walk *walk, uint32_t address, bool is_return,
			       struct site *site)
{
	return unwind_locate(walk->unwinder, walk->request->space, address, is_return, site);
}

/* Applies a cached rule that has its depths set, unless its frame is not all in the current stack. */
static inline bool walk_step_prepared(struct walk *walk, const struct rule *rule)
{
	uint32_t base = value_base(rule->sp), sp = walk->at.sp, size;
	uintptr_t top;

	if (!cached_rule_is_prepared(rule))
		return false;
	size = (base == SP ? sp : base == R7 ? walk->at.r7 : walk->at.r11) - sp;
	size += (uint32_t)value_offset(rule->sp);
	if ((sp | size) & 3 || size < rule->pc_depth || size < rule->r7_depth ||
	    size < rule->r11_depth || !range_has(walk->stack, sp, size))
		return false;
	top = (uintptr_t)range_bytes(walk->stack, sp) + size;
	walk->at.sp += size;
	walk->at.pc = saved_word(top, rule->pc_depth);
	restore_frame_pointers(&walk->at, rule, top);
	return true;
}

/* cached.c: takes every step whose rule is cached and simple, up to a frame above the ceiling. */
void unwind_walk_cached(struct walk *walk, uint32_t ceiling);

/* step.c */

const struct unwind_range *unwind_find_stack(const struct unwind_request *request, uint32_t at);
enum unwind_stop unwind_read_stack(const struct walk *walk, uint32_t at, uint32_t *word);

/* 0 outside the stack. */
static inline uint32_t walk_stack_word(const struct walk *walk, uint32_t at)
{
	uint32_t word = 0;

	unwind_read_stack(walk, at, &word);
	return word;
}

/* Moves from the last frame to its caller. */
enum unwind_stop unwind_step(struct walk *walk, const struct rule *rule);

/* Whether the rule, which may be NULL, gives a caller whose address follows a call. */
bool unwind_leads_to_call(const struct walk *walk, const struct rule *rule,
			  struct unwind_caller *caller);

/* Whether the address follows a direct call of the function that has this prologue. */
bool unwind_follows_call_of(const struct walk *walk, uint32_t address, uint32_t prologue);

/* interrupted.c: adds the frame of walk->regs, and steps to its caller. */
enum unwind_stop unwind_step_interrupted(struct walk *walk);

/*
 * start.c: for a return address that is 0, follows no call, or may be stale. Gives UNWIND_WHOLE if
 * the last frame is the start of the stack, and GO_ON if the address is its caller after all.
 */
enum unwind_stop unwind_judge_return(const struct walk *walk, const struct rule *rule);

/*
 * For a walk that has stopped: whether it has come to the start of the process, or one frame past
 * it, which is then dropped. returned says that walk->at is a caller that gave no frame.
 */
bool unwind_drop_stale_frames(struct walk *walk, bool returned);

/* Whether the kernel started the process with this SP. */
bool unwind_is_first_sp(const struct walk *walk, uint32_t sp);

/* lost_return.c: turns walk->at.pc from the entry that RULE_LOST_RETURN gave into its caller. */
enum unwind_stop unwind_choose_caller(struct walk *walk);

/* growing.c: the step for RULE_GROWING. */
enum unwind_stop unwind_step_growing(struct walk *walk, uint32_t prologue);

/* generated.c */
bool unwind_is_generated(const struct walk *walk, uint32_t address);
/* The step from the last frame, which is in such code. */
enum unwind_stop unwind_step_generated(struct walk *walk);
/* For a return address in such code: adds its frame, and steps to its caller. */
enum unwind_stop unwind_return_to_generated(struct walk *walk);
/* For a walk that has stopped in an interpreter: steps to its caller. */
bool unwind_step_from_interpreter(struct walk *walk);

/* throw.c: corrects the caller that RULE_THROWING gave. */
enum unwind_stop unwind_follow_throw(struct walk *walk, struct unwind_caller *caller);

/* registers.c: the value of r3-r10 in the last frame, or 0. Cached rules may move. */
uint32_t unwind_recover_register(const struct walk *walk, uint32_t reg);

#endif
