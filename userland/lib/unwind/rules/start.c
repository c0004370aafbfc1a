// SPDX-License-Identifier: MIT
/* Recognises the code that nothing called: where a process or a coroutine starts. */
#include "lib/unwind/rules/start.h"

#define MAX_STEPS 128
#define MAX_VENEERS 3
#define MAX_SWITCH_DISTANCE 64
#define MAX_PLANTED_PREFIX 4

/* Where the jump of the last event goes, if the code alone says so; else 0. */
static uint32_t fixed_target(const struct explorer *explorer)
{
	uint32_t target = explorer->path.machine.regs[PC];

	if (explorer->insn.op == OP_VENEER)
		return explorer->insn.imm;
	return target & VALUE_CONSTANT ? (uint32_t)value_offset(target) : 0;
}

bool unwind_is_reached_from(const struct site *site, uint32_t start, uint32_t steps_in_frame)
{
	struct explorer *explorer = site->explorer;

	for (uint32_t hops = 0; start && hops <= MAX_VENEERS; hops++) {
		enum event event;

		unwind_explore_from(explorer, site->code, start, site->pc,
				    MAX_STEPS + steps_in_frame);
		start = 0;
		while ((event = unwind_explore(explorer)) != EVENT_DONE) {
			if (event == EVENT_GOAL)
				return true;
			if (event == EVENT_JUMP && !start)
				start = fixed_target(explorer);
			if (event == EVENT_PROLOGUE && !steps_in_frame)
				unwind_explore_abandon(explorer);
		}
	}
	return false;
}

/* Old linkers point a library's e_entry at its first function, which saves LR or returns to it. */
static bool uses_return_address(const struct site *site, uint32_t start)
{
	const struct machine *machine = &site->explorer->path.machine;

	for (uint32_t hops = 0; start && hops <= MAX_VENEERS; hops++) {
		enum event event;

		unwind_explore_from(site->explorer, site->code, start, 0, MAX_STEPS);
		start = 0;
		while ((event = unwind_explore(site->explorer)) != EVENT_DONE) {
			if (event == EVENT_JUMP && !start && fixed_target(site->explorer))
				start = fixed_target(site->explorer);
			else if (machine->regs[LR] == value_of(LR))
				return true;
			unwind_explore_abandon(site->explorer);
		}
	}
	return start;
}

bool unwind_in_process_entry(const struct site *site)
{
	uint32_t entry = site->image->entry;

	return entry && unwind_is_reached_from(site, entry, 0) && !uses_return_address(site, entry);
}

bool unwind_jumps_away(const struct site *site)
{
	struct explorer *explorer = site->explorer;

	unwind_explore_from(explorer, site->code, site->pc, 0, MAX_STEPS);
	explorer->report_calls = true;
	return unwind_explore(explorer) == EVENT_JUMP &&
	       explorer->path.machine.regs[LR] == value_of(LR);
}

/* A function that only resizes its own frame computes SP from SP or from its frame pointer. */
static bool loads_other_stack(const struct insn *insn)
{
	return insn->op == OP_LOAD && insn->regs & REG(SP) && insn->rn != SP && insn->rn != R7 &&
	       insn->rn != R11;
}

static bool takes_stack_from_argument(const struct insn *insn)
{
	return insn->op == OP_ADD && insn->rd == SP && insn->rn < 4;
}

static bool reads_sp(const struct insn *insn)
{
	if (insn->op == OP_ADD_REG || insn->op == OP_SUB_REG)
		return insn->rn == SP || insn->rm == SP;
	return insn->op == OP_ADD && insn->rn == SP && insn->rd != SP;
}

/* Whether the register that the instruction at pc moves to SP may have been computed from SP. */
static bool may_be_alloca(const struct unwind_range *code, uint32_t pc)
{
	uint32_t stride = pc & THUMB ? 2 : 4;
	struct insn insn;

	for (uint32_t from = pc - stride; pc - from <= MAX_SWITCH_DISTANCE; from -= stride) {
		decode(code, from, &insn);
		if (reads_sp(&insn))
			return true;
	}
	return false;
}

bool unwind_after_stack_switch(const struct site *site, bool by_argument)
{
	uint32_t stride = site->pc & THUMB ? 2 : 4;
	struct insn insn;

	for (uint32_t from = site->pc - stride; site->pc - from <= MAX_SWITCH_DISTANCE;
	     from -= stride) {
		decode(site->code, from, &insn);
		if (insn_ends_block(&insn))
			return false;
		if (!(by_argument ? takes_stack_from_argument(&insn) : loads_other_stack(&insn)))
			continue;
		/* Without a call on the new stack, it is a long jump that is under way. */
		if (!site->is_return) {
			unwind_explore_from(site->explorer, site->code, from, 0, MAX_STEPS);
			site->explorer->report_calls = true;
			if (unwind_explore(site->explorer) != EVENT_CALL)
				return false;
		}
		return !(by_argument && may_be_alloca(site->code, from)) &&
		       unwind_is_reached_from(site, from, 0);
	}
	return false;
}

static bool is_nop(const struct unwind_range *code, uint32_t pc)
{
	uint32_t word = word_at(code, pc), half = half_at(code, pc - THUMB);

	return pc & THUMB ? half == 0xbf00 || half == 0x46c0 :
			    word == 0xe320f000 || word == 0xe1a00000;
}

/* It is entered by a return, so it has no use for LR, and finds its data in r4-r11 or has none. */
static bool acts_as_return_site(const struct unwind_range *code, uint32_t pc)
{
	struct insn insn;

	for (uint32_t i = 0; i < MAX_PLANTED_PREFIX; i++, pc += insn.size) {
		decode(code, pc, &insn);
		if (insn.op == OP_CALL)
			return insn.imm && range_has(code, insn.imm & ~THUMB, 2);
		if (!i && insn.op == OP_ADD && !insn.imm && !insn.rd && insn.rn >= 4 &&
		    insn.rn <= R11)
			return true;
		if (insn_ends_block(&insn) || insn_moves_sp(&insn) || insn.op == OP_STORE ||
		    (insn.op == OP_ADD && insn.rn == LR))
			break;
	}
	return false;
}

bool unwind_is_planted(const struct site *site)
{
	uint32_t before = site->pc - (site->pc & THUMB ? 2 : 4);
	struct rule rule;
	struct insn insn;

	decode(site->code, before, &insn);
	if (!is_nop(site->code, before) && !insn_ends_block(&insn))
		return false;
	return acts_as_return_site(site->code, site->pc) &&
	       unwind_rule_from_epilogue(site, &rule) >= ENDING_SWITCH;
}

bool unwind_in_goroutine_entry(const struct site *site)
{
	uint32_t nop = site->pc - 4;
	struct insn insn;

	if (site->pc & THUMB)
		return false;
	if (!is_nop(site->code, nop))
		nop -= 4;
	decode(site->code, nop + 4, &insn);
	return is_nop(site->code, nop) && insn.op == OP_CALL && is_nop(site->code, nop + 8) &&
	       !is_nop(site->code, nop - 4);
}

/* Looks down the straight start of the function, for as long as it leaves LR as it is. */
enum handover unwind_handover_of(const struct unwind_range *code, uint32_t pc, uint32_t *svc)
{
	bool switched = false;
	struct insn insn;

	/* Most functions start by pushing LR, which shows without decoding. */
	if (pc & THUMB ? half_at(code, pc - THUMB) >> 8 == 0xb5 :
			 (word_at(code, pc) & 0xffff4000) == 0xe92d4000)
		return HANDOVER_NONE;
	for (uint32_t end = pc + MAX_HANDOVER_SIZE; pc < end; pc += insn.size) {
		decode(code, pc, &insn);
		if (insn.op == OP_CALL || (insn.regs & REG(LR) && insn.op != OP_STORE) ||
		    (insn_is_push(&insn) && insn.regs & REG(LR)))
			break;
		*svc = pc;
		if (insn.op == OP_SVC)
			return unwind_new_thread_start(code, pc) ? HANDOVER_CLONE : HANDOVER_NONE;
		switched |= loads_other_stack(&insn) || takes_stack_from_argument(&insn);
		if (insn_ends_block(&insn))
			return switched && insn.op != OP_BRANCH &&
					       !(insn.op == OP_BX && insn.rm == LR) ?
				       HANDOVER_SWITCH :
				       HANDOVER_NONE;
	}
	return HANDOVER_NONE;
}
