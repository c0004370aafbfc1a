// SPDX-License-Identifier: MIT
/*
 * Rules from what is still to run. Every path from an instruction to a return undoes the frame as
 * it stands at that instruction, so one path is enough, and the function's start is not needed.
 */
#include "lib/unwind/rules/sources.h"

#define MAX_STEPS 4000

/* A word that the path itself stored below the starting SP is not there yet. */
static uint32_t present(uint32_t value)
{
	bool unborn = (value & 0xff) == (VALUE_MEMORY | SP) && value_offset(value) < 0;

	return value & (VALUE_REGISTER | VALUE_MEMORY) && !unborn ? value : VALUE_UNKNOWN;
}

static bool is_return_address(uint32_t value, uint32_t sp)
{
	if (value & VALUE_REGISTER)
		return !value_offset(value) && value_base(value) != SP;
	if (!present(value))
		return false;
	/* APCS frames hold SP next to the return address. */
	return value_is_below(value, sp) || (sp & VALUE_MEMORY && sp + (4 << 8) == value);
}

static bool make_rule(const struct machine *machine, uint32_t pc, uint32_t reserved,
		      struct rule *rule)
{
	uint32_t sp = machine->regs[SP];

	if (reserved)
		sp = value_add(sp, reserved);
	if (!is_return_address(pc, sp) || !present(sp) || value_offset(sp) & 3 ||
	    (value_base(sp) == SP && value_offset(sp) < 0))
		return false;
	/* In mid-prologue, a slot reached through the frame pointer may be one just stored to. */
	if (pc & VALUE_MEMORY && machine->slots[SLOT_LR] &&
	    value_base(pc) != value_base(machine->slots[SLOT_LR]))
		return false;
	/* Both from other registers: this is longjmp, not a return. */
	if (pc & VALUE_REGISTER && value_base(pc) != LR && value_base(sp) != SP)
		return false;
	rule->sp = sp;
	rule->pc = pc;
	rule->r7 = present(machine->regs[R7]);
	rule->r11 = present(machine->regs[R11]);
	return true;
}

/* A function gives r4-r11 back unchanged, so it has changed one only if it has saved it. */
static bool has_changed_saved_register(const struct machine *machine)
{
	for (uint32_t reg = 4; reg <= R11; reg++)
		if (machine->regs[reg] != value_of(reg) && !(machine->regs[reg] & VALUE_MEMORY))
			return true;
	return false;
}

/* longjmp and a throw set SP, and load r4-r11 from somewhere other than the frame they leave. */
static bool has_loaded_context(const struct machine *machine)
{
	uint32_t r11 = machine->regs[R11], sp = machine->regs[SP];

	return machine->rebased && r11 & VALUE_MEMORY && value_base(r11) != SP &&
	       (sp == VALUE_UNKNOWN || value_base(r11) != value_base(sp));
}

struct search {
	struct explorer *explorer;
	struct rule *rule;
	bool framed, has_goto, has_tail_call, has_fallback, switches;
	bool needs_care; /* fast-forwarding may have lost a value that matters */
};

static bool is_goto(const struct explorer *explorer)
{
	const struct insn *insn = &explorer->insn;

	if (insn->op == OP_BX)
		return unwind_is_computed_goto(explorer->code, explorer->at, insn->rm);
	return insn->op == OP_GOTO || insn->op == OP_TABLE;
}

/* A jump to anywhere but the return address is a tail call, or stays inside the function. */
static bool at_other_jump(struct search *search)
{
	const struct explorer *explorer = search->explorer;
	const struct machine *machine = &explorer->path.machine;
	uint32_t lr = machine->regs[LR];

	if (lr & VALUE_MEMORY && is_return_address(lr, machine->regs[SP]))
		return make_rule(machine, lr, 0, search->rule);
	if (machine_has_saved(machine, SLOT_LR))
		return false;
	if (lr != value_of(LR) || has_changed_saved_register(machine))
		search->framed = true;
	else if (explorer->insn.op == OP_VENEER || machine->slots[SLOT_LR])
		return make_rule(machine, lr, 0, search->rule);
	else if (is_goto(explorer))
		search->has_goto = true;
	else if (!search->has_fallback && make_rule(machine, lr, 0, search->rule))
		search->has_tail_call = true;
	return false;
}

/* Thumb-1 returns through a low register, and mcount through IP. */
static bool pops_return_address(const struct machine *machine, uint32_t reg)
{
	return reg == IP ? machine->popped & REG(IP) : reg < 4 && machine->popped == REG(reg);
}

static bool at_jump(struct search *search)
{
	const struct machine *machine = &search->explorer->path.machine;
	const struct insn *insn = &search->explorer->insn;
	uint32_t target = machine->regs[PC];
	bool returns = target == value_of(LR);

	search->needs_care |= machine->regs[SP] == VALUE_UNKNOWN;
	if (has_loaded_context(machine)) {
		search->switches = true;
		return false;
	}
	if (is_goto(search->explorer) && has_changed_saved_register(machine))
		unwind_explore_confirm(search->explorer);
	if (insn->op == OP_LOAD)
		returns |= insn->rn == SP || insn->regs & REG(SP);
	else if (insn->op == OP_BX)
		returns |= insn->rm == LR || pops_return_address(machine, insn->rm);
	if (!returns)
		return at_other_jump(search);
	search->framed |= machine->regs[SP] != value_of(SP);
	if (target != value_of(LR) || !has_changed_saved_register(machine))
		return make_rule(machine, target, 0, search->rule);
	/* Unless this is assembly with its own convention, the path has left the function. */
	search->needs_care = true;
	if (!search->has_fallback)
		search->has_fallback = make_rule(machine, target, 0, search->rule);
	return false;
}

/*
 * The start of a prologue: of this function, of one it tail-calls, or of the next in the file if
 * the path took a branch that the compiler knew to be impossible. So a real return is better
 * evidence. Compilers save r3 or r4 in their first push only; any other is followed further.
 */
static bool at_prologue(struct search *search)
{
	struct explorer *explorer = search->explorer;
	const struct machine *machine = &explorer->path.machine;
	uint32_t lr = machine->regs[LR], reserved;

	search->needs_care |= machine->regs[SP] == VALUE_UNKNOWN;
	if (machine_has_saved(machine, SLOT_LR) || (lr != value_of(LR) && !(lr & VALUE_MEMORY)))
		return false;
	unwind_prologue_start(explorer->code, explorer->at, &reserved);
	if (!make_rule(machine, lr, reserved, search->rule))
		return false;
	search->has_fallback = true;
	if (explorer->insn.regs & (REG(3) | REG(4)))
		unwind_explore_abandon(explorer);
	return lr & VALUE_MEMORY;
}

static void at_call(struct search *search)
{
	if (!machine_has_saved(&search->explorer->path.machine, SLOT_LR))
		search->framed = true;
	search->explorer->report_calls = !search->framed;
}

/* Finishes the path with an epilogue that an earlier search found. */
static bool at_known(struct search *search)
{
	struct machine *machine = &search->explorer->path.machine;
	const struct rule *known = search->explorer->known;
	uint32_t sp = machine->regs[SP], pc;

	pc = unwind_machine_load(machine, value_add(sp, (uint32_t)value_offset(known->pc)));
	if (known->r7 & VALUE_MEMORY)
		machine->regs[R7] = unwind_machine_load(
			machine, value_add(sp, (uint32_t)value_offset(known->r7)));
	if (known->r11 & VALUE_MEMORY)
		machine->regs[R11] = unwind_machine_load(
			machine, value_add(sp, (uint32_t)value_offset(known->r11)));
	machine->regs[SP] = value_add(sp, (uint32_t)value_offset(known->sp));
	return make_rule(machine, pc, 0, search->rule);
}

static bool is_on_stack_or_same(uint32_t value, uint32_t reg)
{
	return (value & 0xff) == (VALUE_MEMORY | SP) || value == value_of(reg);
}

/* Every waypoint had the same SP as the site, so it has the same rule. */
static void share(const struct site *site, const struct rule *rule)
{
	const struct explorer *explorer = site->explorer;

	if (explorer->path.machine.rebased || (rule->sp & 0xff) != value_of(SP) ||
	    (rule->pc & 0xff) != (VALUE_MEMORY | SP) || !is_on_stack_or_same(rule->r7, R7) ||
	    !is_on_stack_or_same(rule->r11, R11))
		return;
	for (uint32_t i = 1; i < explorer->nr_waypoints; i++) {
		struct rule *copy;

		if (!explorer->waypoints[i].confirmed)
			continue;
		copy = &unwind_cache_add(site->cache, explorer->waypoints[i].pc, explorer->tag)
				->rule;
		*copy = *rule;
		copy->kind = RULE_STEP;
		copy->flags = RULE_BODY;
	}
}

static bool at_event(struct search *search, enum event event)
{
	if (event == EVENT_JUMP)
		return at_jump(search);
	if (event == EVENT_KNOWN)
		return at_known(search);
	if (event == EVENT_PROLOGUE)
		return at_prologue(search);
	at_call(search);
	return false;
}

static enum ending search_from(const struct site *site, bool fast_forward, struct rule *rule)
{
	struct explorer *explorer = site->explorer;
	struct search search = {
		explorer, rule, site->is_return, false, false, false, false, false
	};
	enum event event;

	unwind_explore_from(explorer, site->code, site->pc, 0, MAX_STEPS);
	explorer->path.conditions = site->conditions;
	explorer->report_calls = !site->is_return;
	explorer->fast_forward = fast_forward;
	explorer->cache = site->cache;
	explorer->tag = cache_tag(site->image->id, KEY_EXACT);
	if (site->is_return)
		machine_call(&explorer->path.machine);
	while ((event = unwind_explore(explorer)) != EVENT_DONE) {
		if (at_event(&search, event)) {
			unwind_explore_confirm(explorer);
			share(site, rule);
			return ENDING_RETURN;
		}
		if (fast_forward && search.needs_care)
			return ENDING_LOST;
	}
	if (search.has_fallback)
		return ENDING_RETURN;
	if (search.switches)
		return ENDING_SWITCH;
	if (search.framed)
		return ENDING_FRAMED;
	if (search.has_goto)
		return ENDING_GOTO;
	return search.has_tail_call ? ENDING_TAIL_CALL : ENDING_NONE;
}

enum ending unwind_rule_from_epilogue(const struct site *site, struct rule *rule)
{
	enum ending ending;

	if (site->is_return && unwind_data_follows_call(site->code, site->pc))
		return ENDING_FRAMED;
	ending = search_from(site, true, rule);
	return ending == ENDING_LOST ? search_from(site, false, rule) : ending;
}
