// SPDX-License-Identifier: MIT
/* Chooses among the sources of rules. */
#include "lib/unwind/rules/sources.h"

static enum rule_kind analyse_return(const struct site *site, struct rule *rule)
{
	uint32_t callee;

	if (unwind_rule_for_trampoline(site, rule))
		return RULE_SIGNAL;
	if (!unwind_follows_call(site->code, site->pc, &callee))
		return RULE_NOT_A_RETURN;
	/* A table that leaves the return address in LR cannot be about a call site. */
	if (unwind_rule_from_tables(site->image, site->pc - 2, rule) && rule->pc & VALUE_MEMORY)
		return RULE_STEP;
	if (unwind_in_process_entry(site))
		return RULE_OUTERMOST;
	if (unwind_rule_from_epilogue(site, rule) == ENDING_RETURN)
		return RULE_STEP;
	if (unwind_in_thread_entry(site))
		return RULE_OUTERMOST;
	if (unwind_rule_from_prologue(site, ENDING_FRAMED, rule))
		return RULE_STEP;
	if (unwind_rule_from_saved_sp(site, rule))
		return RULE_SAVED_SP;
	return unwind_rule_from_sole_caller(site, rule) ? RULE_STEP : RULE_NONE;
}

/* Tables come last here: they do not say where a prologue ends or an epilogue begins. */
static enum rule_kind analyse_exact(const struct site *site, struct rule *rule)
{
	struct rule forward;
	enum ending ending;

	if (unwind_rule_for_trampoline(site, rule))
		return RULE_SIGNAL;
	if (unwind_in_process_entry(site))
		return RULE_OUTERMOST;
	ending = unwind_rule_from_epilogue(site, rule);
	if (ending == ENDING_RETURN) {
		/* fork() also clones, but from a function with a frame, which the child inherits. */
		if (rule->pc == value_of(LR) && unwind_just_cloned(site))
			rule->flags |= RULE_AFTER_CLONE;
		return RULE_STEP;
	}
	if (ending == ENDING_SWITCH)
		return RULE_NONE;
	if (unwind_in_thread_entry(site))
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
	if (unwind_rule_from_tables(site->image, site->pc & ~THUMB, rule) &&
	    rule->pc & VALUE_MEMORY)
		return RULE_STEP;
	return unwind_rule_from_sole_caller(site, rule) ? RULE_STEP : RULE_NONE;
}

static void analyse_in_mode(struct site *site, enum cache_key key, struct rule *rule)
{
	rule->flags = 0;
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
}

static bool is_proved(const struct rule *rule)
{
	return rule->kind != RULE_NONE && !(rule->flags & RULE_GUESSED);
}

/* Code read in the wrong mode soon hits an undefined instruction, and so seldom proves a rule. */
static void analyse_any_mode(struct site *site, struct rule *rule)
{
	int score = unwind_mode_score(site->code, site->pc);
	struct rule other;

	site->pc |= score <= 0 ? THUMB : 0;
	analyse_in_mode(site, KEY_EXACT, rule);
	/* A row of short Thumb branches reads well as ARM, so ARM needs the higher score. */
	if (score >= 3 * MODE_CERTAIN || score <= -MODE_CERTAIN)
		return;
	if (score >= MODE_CERTAIN && rule->kind == RULE_STEP && rule->pc & VALUE_MEMORY)
		return;
	if (is_proved(rule) && (score >= MODE_CERTAIN / 2 || score <= -MODE_CERTAIN / 2))
		return;
	site->pc ^= THUMB;
	analyse_in_mode(site, KEY_EXACT, &other);
	if (!is_proved(&other) || rule_equal(rule, &other))
		return;
	if (is_proved(rule) || rule->kind == RULE_STEP)
		rule->kind = RULE_EITHER_MODE;
	else
		*rule = other;
}

/*
 * The EHABI's _Unwind_ functions save r0-r15 as a block, and unwind that block in place when an
 * exception is thrown. From then on their own return address is gone.
 */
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
	site->is_return = key == KEY_RETURN;
	if (key == KEY_RETURN) {
		site->conditions = (struct conditions){ 0, COND_NONE };
		rule->flags = 0;
		rule->kind = analyse_return(site, rule);
		if (returns_through_context(site, rule))
			rule->flags |= RULE_IN_CONTEXT;
	} else if (key == KEY_ANY_MODE) {
		analyse_any_mode(site, rule);
	} else {
		analyse_in_mode(site, key, rule);
	}
}
