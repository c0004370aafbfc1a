// SPDX-License-Identifier: MIT
/*
 * Rules from what is still to run. Every path from an instruction to a return undoes the frame as
 * it stands at that instruction, so one path is enough, and the function's start is not needed.
 */
#include "sources.h"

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

struct search {
	struct explorer *explorer;
	struct rule *rule;
	bool framed, has_goto, has_tail_call, has_prologue;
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

	if (lr & VALUE_MEMORY && machine_released(machine, lr))
		return make_rule(machine, lr, 0, search->rule);
	if (machine_has_saved(machine, SLOT_LR))
		return false;
	if (lr != value_of(LR) || has_changed_saved_register(machine))
		search->framed = true;
	else if (explorer->insn.op == OP_VENEER || machine->slots[SLOT_LR])
		return make_rule(machine, lr, 0, search->rule);
	else if (is_goto(explorer))
		search->has_goto = true;
	else if (!search->has_prologue && make_rule(machine, lr, 0, search->rule))
		search->has_tail_call = true;
	return false;
}

static bool at_jump(struct search *search)
{
	const struct machine *machine = &search->explorer->path.machine;
	const struct insn *insn = &search->explorer->insn;
	uint32_t target = machine->regs[PC];
	bool returns = target == value_of(LR);

	if (insn->op == OP_LOAD)
		returns |= insn->rn == SP || insn->regs & REG(SP);
	else if (insn->op == OP_BX) /* Thumb-1 pops into a low register */
		returns |= insn->rm == LR || (machine->popped == REG(insn->rm) && insn->rm < 4);
	if (!returns)
		return at_other_jump(search);
	search->framed |= machine->regs[SP] != value_of(SP);
	return make_rule(machine, target, 0, search->rule);
}

/*
 * The start of a prologue: of this function, or of one it tail-calls. Compilers save r3 or r4
 * in their first push only; after any other push, a real return is better evidence.
 */
static bool at_prologue(struct search *search)
{
	struct explorer *explorer = search->explorer;
	const struct machine *machine = &explorer->path.machine;
	uint32_t lr = machine->regs[LR], reserved;

	if (machine_has_saved(machine, SLOT_LR) || (lr != value_of(LR) && !(lr & VALUE_MEMORY)))
		return false;
	unwind_prologue_start(explorer->code, explorer->at, &reserved);
	if (!make_rule(machine, lr, reserved, search->rule))
		return false;
	search->has_prologue = true;
	return lr & VALUE_MEMORY || explorer->insn.regs & (REG(3) | REG(4));
}

static void at_call(struct search *search)
{
	if (!machine_has_saved(&search->explorer->path.machine, SLOT_LR))
		search->framed = true;
	search->explorer->report_calls = !search->framed;
}

enum ending unwind_rule_from_epilogue(const struct site *site, struct rule *rule)
{
	struct explorer *explorer = site->explorer;
	struct search search = { explorer, rule, site->is_return, false, false, false };
	enum event event;

	if (site->is_return && unwind_data_follows_call(site->code, site->pc))
		return ENDING_FRAMED;
	unwind_explore_from(explorer, site->code, site->pc, 0, MAX_STEPS);
	explorer->path.conditions = site->conditions;
	explorer->report_calls = !site->is_return;
	if (site->is_return)
		machine_call(&explorer->path.machine);
	while ((event = unwind_explore(explorer)) != EVENT_DONE) {
		if (event == EVENT_CALL)
			at_call(&search);
		else if (event == EVENT_JUMP ? at_jump(&search) : at_prologue(&search))
			return ENDING_RETURN;
	}
	if (search.has_prologue)
		return ENDING_RETURN;
	if (search.framed)
		return ENDING_FRAMED;
	if (search.has_goto)
		return ENDING_GOTO;
	return search.has_tail_call ? ENDING_TAIL_CALL : ENDING_NONE;
}
