// SPDX-License-Identifier: MIT
/* Chooses among the sources of rules. */
#include "lib/unwind/rules/start.h"

#define MAX_DISTANCE_TO_RESTORE 32

/* How far after a clone its child's own code may lie: if it goes on to a function, and if not. */
#define MAX_JUMP_FROM_CLONE 48
#define MAX_THREAD_ENTRY_SIZE 160
/* How __aeabi_read_tp starts. GCC calls it inside prologues too, where tables do not hold. */
#define READ_THREAD_POINTER 0xe3e00a0f
#define MOV_R3_LR 0xe1a0300e

static bool in_first_instructions(const struct site *site)
{
	return site->pc - site->image->entry < MAX_ENTRY_SIZE && unwind_in_process_entry(site);
}

/* Only for a site with no way to return. */
static bool is_outermost(const struct site *site)
{
	return unwind_in_thread_entry(site, MAX_THREAD_ENTRY_SIZE) ||
	       unwind_after_stack_switch(site, false) || unwind_in_goroutine_entry(site) ||
	       unwind_in_process_entry(site);
}

static enum rule_kind last_resort(const struct site *site, struct rule *rule)
{
	if (unwind_after_stack_switch(site, true))
		return RULE_OUTERMOST;
	return unwind_rule_from_callers(site, rule);
}

/*
 * A Go function that is short of stack passes LR to the runtime in r3, and then starts again. It
 * has no frame yet, though this code follows its body.
 */
static bool asks_for_stack(const struct site *site, uint32_t at)
{
	return word_at(site->code, at) == MOV_R3_LR && !(at & THUMB) &&
	       word_at(site->code, at + 4) >> 24 == 0xeb &&
	       word_at(site->code, at + 8) >> 23 == 0xea8 >> 3;
}

/* The table follows the call of a Thumb-1 switch's helper, so the search starts at the call. */
static NOINLINE enum rule_kind analyse_switch_call(const struct site *site, struct rule *rule)
{
	struct site call = *site;

	call.pc -= 4;
	if (unwind_rule_from_epilogue(&call, rule) == ENDING_RETURN ||
	    unwind_rule_from_prologue(&call, ENDING_FRAMED, rule))
		return RULE_STEP;
	return RULE_NONE;
}

/* Then a table in terms of SP is wrong, as it is for the assembly of Android 5's ART. */
static NOINLINE bool restores_sp_soon(const struct site *site)
{
	struct insn insn;

	for (uint32_t pc = site->pc; pc - site->pc < MAX_DISTANCE_TO_RESTORE; pc += insn.size) {
		decode(site->code, pc, &insn);
		if (insn_ends_block(&insn) || insn.regs & REG(SP))
			return insn.op == OP_ADD && insn.rn != SP;
	}
	return false;
}

static enum rule_kind analyse_return(const struct site *site, struct rule *rule)
{
	uint32_t callee, svc;
	enum ending ending;

	if (unwind_rule_for_trampoline(site, rule))
		return RULE_SIGNAL;
	if (unwind_follows_switch_call(site->code, site->pc))
		return analyse_switch_call(site, rule);
	if (!unwind_follows_call(site->image, site->code, site->pc, &callee)) {
		if (!unwind_is_planted(site))
			return RULE_NOT_A_RETURN;
		return unwind_in_goroutine_entry(site) ? RULE_OUTERMOST : RULE_PLANTED;
	}
	if (asks_for_stack(site, site->pc - 8)) {
		rule_set_frameless(rule);
		rule->pc = value_of(3);
		return RULE_STEP;
	}
	if (callee && unwind_handover_of(site->code, callee, &svc) != HANDOVER_NONE)
		rule->flags |= RULE_MAY_BE_STALE;
	if (in_first_instructions(site)) {
		if (callee && unwind_jumps_away(site))
			rule->flags |= RULE_MAY_BE_STALE;
		return RULE_OUTERMOST;
	}
	/* A table that leaves the return address in LR cannot be about a call site. */
	if (word_at(site->code, callee) != READ_THREAD_POINTER &&
	    unwind_rule_from_tables(site, rule) && rule->pc & VALUE_MEMORY &&
	    (value_base(rule->sp) != SP || !restores_sp_soon(site)))
		return RULE_STEP;
	ending = unwind_rule_from_epilogue(site, rule);
	if (ending == ENDING_RETURN || ending == ENDING_RESUME)
		return ending == ENDING_RETURN ? RULE_STEP : RULE_INJECTED;
	if (is_outermost(site))
		return RULE_OUTERMOST;
	if (unwind_rule_from_prologue(site, ENDING_FRAMED, rule))
		return RULE_STEP;
	if (unwind_rule_from_saved_sp(site, rule))
		return RULE_SAVED_SP;
	return last_resort(site, rule);
}

/* Tables come last here: they do not say where a prologue ends or an epilogue begins. */
static enum rule_kind analyse_exact(const struct site *site, struct rule *rule)
{
	struct rule forward;
	enum ending ending;

	if (unwind_rule_for_trampoline(site, rule))
		return RULE_SIGNAL;
	if (in_first_instructions(site))
		return RULE_OUTERMOST;
	if (asks_for_stack(site, site->pc) || asks_for_stack(site, site->pc - 4)) {
		rule_set_frameless(rule);
		return RULE_STEP;
	}
	ending = unwind_rule_from_epilogue(site, rule);
	if (ending == ENDING_RETURN && rule->pc == value_of(LR) &&
	    unwind_in_thread_entry(site, MAX_JUMP_FROM_CLONE))
		return RULE_OUTERMOST;
	if (ending == ENDING_RETURN || ending == ENDING_RESUME)
		return ending == ENDING_RETURN ? RULE_STEP : RULE_INJECTED;
	if (ending == ENDING_SWITCH)
		return RULE_NONE;
	if (is_outermost(site))
		return RULE_OUTERMOST;
	forward = *rule;
	if (unwind_rule_from_prologue(site, ending, rule))
		return RULE_STEP;
	if (unwind_rule_from_saved_sp(site, rule))
		return RULE_SAVED_SP;
	*rule = forward;
	rule->flags |= RULE_GUESSED;
	if (ending != ENDING_FRAMED) {
		if (ending != ENDING_TAIL_CALL)
			rule_set_frameless(rule);
		return RULE_STEP;
	}
	if (unwind_rule_from_tables(site, rule) && rule->pc & VALUE_MEMORY)
		return RULE_STEP;
	return last_resort(site, rule);
}

static void analyse_in_mode(struct site *site, enum cache_key key, struct rule *rule)
{
	rule->flags = unwind_just_cloned(site) ? RULE_AFTER_CLONE : 0;
	site->conditions = unwind_conditions_at(site->code, site->pc);
	if (site->conditions.assumed != COND_NONE && key != KEY_IF_TRUE && key != KEY_IF_FALSE) {
		rule->kind = RULE_EITHER_WAY;
		rule->pc = site->pc & THUMB;
		rule->sp = site->conditions.assumed;
		return;
	}
	if (site->conditions.assumed != COND_NONE && key == KEY_IF_FALSE)
		site->conditions.assumed ^= 1;
	rule->kind = analyse_exact(site, rule);
	if (rule->kind == RULE_STEP && unwind_rule_for_growing_frame(site, rule))
		rule->kind = RULE_GROWING;
}

static bool is_proved(const struct rule *rule)
{
	return rule->kind != RULE_NONE && !(rule->flags & RULE_GUESSED);
}

/* Code read in the wrong mode soon hits an undefined instruction, and so seldom proves a rule. */
static void analyse_any_mode(struct site *site, struct rule *rule)
{
	int score = unwind_mode_score(site->image, site->code, site->pc);
	struct rule other;

	/* The entry point states its mode, and may have no code around it to judge by. */
	site->pc |= site->image->entry & THUMB;
	if (in_first_instructions(site)) {
		rule->kind = RULE_OUTERMOST;
		return;
	}
	site->pc = (site->pc & ~THUMB) | (score <= 0 ? THUMB : 0);
	analyse_in_mode(site, KEY_EXACT, rule);
	/* A row of short Thumb branches reads well as ARM, so ARM needs the higher score. */
	if (score <= -MODE_CERTAIN || score == MODE_ONLY_ARM ||
	    (score >= 3 * MODE_CERTAIN &&
	     (is_proved(rule) || rule->pc != value_of(LR) || rule->kind == RULE_NONE)))
		return;
	if (score >= MODE_CERTAIN && rule->kind == RULE_STEP && rule->pc & VALUE_MEMORY)
		return;
	if (is_proved(rule) && (score >= MODE_CERTAIN / 2 || score <= -MODE_CERTAIN / 2))
		return;
	site->pc ^= THUMB;
	analyse_in_mode(site, KEY_EXACT, &other);
	if (!is_proved(&other) || rule_equal(rule, &other))
		return;
	if (is_proved(rule) || (rule->kind == RULE_STEP && score))
		rule->kind = RULE_EITHER_MODE;
	else
		*rule = other;
}

/* libgcc's _Unwind_ functions save r0-r15 as a block: see walk/throw.c. */
static bool returns_through_context(const struct site *site, const struct rule *rule)
{
	uint32_t prologue, word;

	if (rule->kind != RULE_STEP || rule->pc != value_load(value_add(rule->sp, -8u)) ||
	    value_offset(rule->sp) < 64)
		return false;
	prologue = unwind_find_prologue(site, site->pc);
	if (prologue & THUMB)
		return half_at(site->code, prologue - THUMB + 2) == (REG(IP) | REG(LR));
	word = word_at(site->code, prologue) & 0xffff;
	return word == (REG(IP) | REG(LR)) || word == (REG(SP) | REG(LR) | REG(PC));
}

void unwind_choose_rule(struct site *site, enum cache_key key, struct rule *rule)
{
	if (key == KEY_RETURN) {
		rule->flags = 0;
		rule->kind = analyse_return(site, rule);
		if (returns_through_context(site, rule))
			rule->kind = RULE_THROWING;
	} else if (key == KEY_ANY_MODE) {
		analyse_any_mode(site, rule);
	} else {
		analyse_in_mode(site, key, rule);
	}
}
