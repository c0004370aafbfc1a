// SPDX-License-Identifier: MIT
/* Applies one rule to registers and stack bytes, and checks the result. */
#include "lib/unwind/walk/walk.h"

/* arch/arm/kernel/signal.c */
#define UCONTEXT_R0 32
#define OLD_FRAME_MAGIC 0x5ac3c35a

#define CPSR_MODE 0x1f
#define CPSR_USER 0x10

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

static bool read_register(const struct walk *walk, uint32_t reg, uint32_t *word)
{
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

static enum unwind_stop evaluate(const struct walk *walk, uint32_t value, uint32_t *word)
{
	uint32_t base;

	*word = 0;
	if (!(value & (VALUE_REGISTER | VALUE_MEMORY)) ||
	    !read_register(walk, value_base(value), &base))
		return UNWIND_NO_REGISTER;
	if (value & VALUE_MEMORY)
		return unwind_read_stack(walk, base + (uint32_t)value_offset(value), word);
	*word = base + (uint32_t)value_offset(value);
	return GO_ON;
}

/* On entry caller->sp is the saved SP. */
static enum unwind_stop pop_from_saved_sp(const struct walk *walk, const struct rule *rule,
					  struct caller *caller)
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
			      struct caller *caller)
{
	enum unwind_stop stop = evaluate(walk, rule->sp, &caller->sp);

	if (stop != GO_ON)
		return stop;
	if (rule->kind == RULE_SAVED_SP)
		return pop_from_saved_sp(walk, rule, caller);
	/* In a call, a return address on the stack means a frame, so each such step makes progress. */
	if (caller->sp & 3 ||
	    caller->sp < walk->at.sp + (rule->pc & VALUE_MEMORY && !walk->regs ? 4 : 0))
		return UNWIND_BAD_FRAME;
	evaluate(walk, rule->r7, &caller->r7);
	evaluate(walk, rule->r11, &caller->r11);
	return evaluate(walk, rule->pc, &caller->pc);
}

static enum unwind_stop enter_signal_frame(struct walk *walk, const struct rule *rule)
{
	struct unwind_regs *regs = &walk->unwinder->interrupted;
	uint32_t context = walk->at.sp + (uint32_t)value_offset(rule->sp), flags = 0;

	if (rule->sp == VALUE_UNKNOWN) {
		unwind_read_stack(walk, context, &flags);
		context += flags == OLD_FRAME_MAGIC ? 0 : SIGINFO_SIZE;
	}
	for (uint32_t reg = 0; reg <= UNWIND_CPSR; reg++) {
		enum unwind_stop stop =
			unwind_read_stack(walk, context + UCONTEXT_R0 + 4 * reg, &regs->r[reg]);

		if (stop != GO_ON)
			return stop;
	}
	if ((regs->r[UNWIND_CPSR] & CPSR_MODE) != CPSR_USER)
		return UNWIND_BAD_FRAME;
	regs->known = UNWIND_KNOWN_R0_R15 | UNWIND_KNOWN(UNWIND_CPSR);
	walk->regs = regs;
	return GO_ON;
}

bool unwind_leads_to_call(const struct walk *walk, const struct rule *rule, struct caller *caller)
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
	struct caller caller;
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
