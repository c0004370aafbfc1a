// SPDX-License-Identifier: MIT
/* The rules that a live walk applies. Any other needs the code, or the frames that came before. */
#include "lib/unwind/plain/apply.h"
#include "lib/unwind/plain/spaces.h"

/* In a call, only three registers are known. */
static bool can_evaluate(uint32_t value, bool in_call)
{
	uint32_t kind = value_kind(value), base = value_base(value);

	if (kind != VALUE_REGISTER && kind != VALUE_MEMORY)
		return false;
	return in_call ? base == SP || base == R7 || base == R11 : base != PC;
}

/* A frame pointer may be lost on the way. */
static bool is_frame_pointer(uint32_t value)
{
	uint32_t kind = value_kind(value);

	return can_evaluate(value, false) || kind == VALUE_UNKNOWN || kind == VALUE_DEAD ||
	       kind == VALUE_CONSTANT;
}

static bool is_step(const struct unwind_file_rule *rule, bool in_call)
{
	return can_evaluate(rule->sp, in_call) && can_evaluate(rule->pc, in_call) &&
	       is_frame_pointer(rule->r7) && is_frame_pointer(rule->r11);
}

bool unwind_rule_is_allowed(const struct unwind_file_rule *rule)
{
	bool in_call = rule->key == KEY_RETURN;

	if (rule->key == KEY_NEAR_CALL)
		return rule->kind == RULE_NONE && rule->sp < MAX_DISTANCE_FROM_CALL;
	if (!in_call && rule->key != KEY_EXACT && rule->key != KEY_IF_TRUE &&
	    rule->key != KEY_IF_FALSE)
		return false;
	switch (rule->kind) {
	case RULE_NONE:
	case RULE_OUTERMOST:
		return true;
	case RULE_STEP:
		return is_step(rule, in_call);
	case RULE_PLANTED:
		return in_call;
	case RULE_SIGNAL:
		return in_call && (rule->sp == VALUE_UNKNOWN || rule->sp == value_of(SP) ||
				   rule->sp == value_add(value_of(SP), SIGINFO_SIZE));
	case RULE_EITHER_WAY:
		return rule->key == KEY_EXACT && rule->sp < 16;
	default:
		return false;
	}
}
