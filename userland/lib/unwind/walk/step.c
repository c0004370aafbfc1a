// SPDX-License-Identifier: MIT
/* Applies one rule to registers and stack bytes, and checks the result. */
#include "lib/unwind/walk/walk.h"

/* A function may make a test first, or choose among its versions. */
#define MAX_SIZE_BEFORE_PROLOGUE 64
#define CALL_RANGE (16u << 20)

const struct unwind_range *unwind_find_stack(const struct unwind_request *request, uint32_t at)
{
	static const struct unwind_range nothing = { NULL, 0, 0 };

	for (uint32_t i = 0; i < request->nr_stacks; i++)
		if (range_has(&request->stacks[i], at, 4) && range_is_usable(&request->stacks[i]))
			return &request->stacks[i];
	return &nothing;
}

enum unwind_stop unwind_read_stack(const struct walk *walk, uint32_t at, uint32_t *word)
{
	const struct unwind_range *stack = walk->stack;

	if (at & 3)
		return UNWIND_BAD_FRAME;
	if (!range_has(stack, at, 4))
		stack = unwind_find_stack(walk->request, at);
	if (!stack->size)
		return at < walk->at.sp ? UNWIND_BAD_FRAME : UNWIND_STACK_CUT;
	*word = *(const target_u32 *)range_bytes(stack, at);
	return GO_ON;
}

static inline enum unwind_stop read_stack(const void *walk, uint32_t at, uint32_t *word)
{
	return unwind_read_stack(walk, at, word);
}

static inline bool read_register(const void *context, uint32_t reg, uint32_t *word)
{
	const struct walk *walk = context;

	if (reg == PC) {
		*word = unwind_frame_address(walk->next - 1);
		return true;
	}
	if (walk->regs) {
		*word = walk->regs->r[reg];
		return walk->regs->known & UNWIND_KNOWN(reg);
	}
	if (reg == SP || reg == R7 || reg == R11)
		*word = reg == SP ? walk->at.sp : reg == R7 ? walk->at.r7 : walk->at.r11;
	else
		*word = reg == walk->recovered_reg ? walk->recovered : 0;
	return *word;
}

static enum unwind_stop evaluate(const void *walk, uint32_t value, uint32_t *word)
{
	return evaluate_with(read_register, read_stack, walk, value, word);
}

/* On entry caller->sp is the saved SP. */
static enum unwind_stop pop_from_saved_sp(const struct walk *walk, const struct rule *rule,
					  struct unwind_caller *caller)
{
	uint32_t saved = caller->sp;

	caller->sp = saved + (uint32_t)value_offset(rule->pc) + 4;
	if (saved < walk->at.sp || caller->sp < saved)
		return UNWIND_BAD_FRAME;
	caller->r7 = 0;
	caller->r11 = 0;
	if (rule->r7)
		unwind_read_stack(walk, saved + (uint32_t)value_offset(rule->r7), &caller->r7);
	if (rule->r11)
		unwind_read_stack(walk, saved + (uint32_t)value_offset(rule->r11), &caller->r11);
	return unwind_read_stack(walk, caller->sp - 4, &caller->pc);
}

static enum unwind_stop apply(const struct walk *walk, const struct rule *rule,
			      struct unwind_caller *caller)
{
	enum unwind_stop stop = evaluate(walk, rule->sp, &caller->sp);

	if (stop != GO_ON)
		return stop;
	if (rule->kind == RULE_SAVED_SP)
		return pop_from_saved_sp(walk, rule, caller);
	return finish_step(evaluate, walk, rule, walk->at.sp, !walk->regs, caller);
}

static enum unwind_stop enter_signal_frame(struct walk *walk, const struct rule *rule)
{
	struct unwind_regs *regs = &walk->unwinder->interrupted;
	enum unwind_stop stop = read_signal_frame(read_stack, walk, rule, walk->at.sp, regs);

	if (stop == GO_ON)
		walk->regs = regs;
	return stop;
}

bool unwind_leads_to_call(const struct walk *walk, const struct rule *rule,
			  struct unwind_caller *caller)
{
	if (!rule || !rule_has_caller(rule) || apply(walk, rule, caller) != GO_ON)
		return false;
	rule = walk_resolve(walk, caller->pc, KEY_RETURN);
	return rule && rule->kind != RULE_NOT_A_RETURN && rule->kind != RULE_PLANTED;
}

bool unwind_follows_call_of(const struct walk *walk, uint32_t address, uint32_t prologue)
{
	struct site site;
	struct insn insn;
	uint32_t callee, distance;

	if (address - prologue + CALL_RANGE >= 2 * CALL_RANGE ||
	    !walk_locate(walk, address, true, &site) ||
	    !unwind_follows_call(site.image, site.code, site.pc, &callee) || !callee)
		return false;
	distance = prologue - ((callee & ~THUMB) + address - site.pc);
	if (distance > MAX_SIZE_BEFORE_PROLOGUE)
		return false;
	for (uint32_t offset = 0; offset < distance; offset += insn.size) {
		decode(site.code, callee + offset, &insn);
		if (insn_is_push(&insn) && insn.regs & REG(LR))
			return false;
	}
	return true;
}

/*
 * Unless its address follows a call, the caller goes on at a place of its callee's choosing. If a
 * signal made the call, the caller's LR is saved just below its frame.
 */
static enum unwind_stop enter_injected_call(struct walk *walk, bool saved_lr)
{
	const struct rule *rule = walk_resolve(walk, walk->at.pc, KEY_RETURN);
	struct unwind_regs *regs = &walk->unwinder->interrupted;

	if (!rule || (rule->kind != RULE_NOT_A_RETURN && rule->kind != RULE_PLANTED))
		return GO_ON;
	regs->r[SP] = walk->at.sp;
	regs->r[PC] = walk->at.pc;
	regs->r[R7] = walk->at.r7;
	regs->r[R11] = walk->at.r11;
	regs->known =
		REG(SP) | REG(PC) | (walk->at.r7 ? REG(R7) : 0) | (walk->at.r11 ? REG(R11) : 0);
	walk->regs = regs;
	if (saved_lr && unwind_read_stack(walk, walk->at.sp - 4, &regs->r[LR]) == GO_ON)
		regs->known |= REG(LR);
	return GO_ON;
}

static bool is_carried(uint32_t reg)
{
	return reg == SP || reg == PC || reg == R7 || reg == R11;
}

enum unwind_stop unwind_step(struct walk *walk, const struct rule *cached)
{
	uint32_t base = value_base(value_base(cached->sp) == SP ? cached->pc : cached->sp);
	struct rule rule = *cached;
	struct unwind_caller caller;
	enum unwind_stop stop;

	if (rule.kind == RULE_OUTERMOST)
		return UNWIND_WHOLE;
	if (rule.kind == RULE_SIGNAL)
		return enter_signal_frame(walk, &rule);
	if (!rule_has_caller(&rule) && rule.kind != RULE_LOST_RETURN)
		return UNWIND_NO_RULE;
	if (!walk->regs && !is_carried(base)) {
		walk->recovered_reg = base;
		walk->recovered = unwind_recover_register(walk, base);
	}
	stop = apply(walk, &rule, &caller);
	walk->recovered = 0;
	if (stop == GO_ON && rule.kind == RULE_THROWING)
		stop = unwind_follow_throw(walk, &caller);
	if (stop != GO_ON)
		return stop;
	walk->at = caller;
	walk->regs = NULL;
	if (rule.kind == RULE_LOST_RETURN)
		return unwind_choose_caller(walk);
	if (rule.kind != RULE_INJECTED)
		return GO_ON;
	/* Only the helpers of Thumb-1 switches make such a return with no LR saved. */
	return enter_injected_call(walk, rule.pc & VALUE_MEMORY || !(caller.pc & THUMB));
}
