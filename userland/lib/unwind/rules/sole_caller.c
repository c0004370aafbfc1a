// SPDX-License-Identifier: MIT
/*
 * Clang does not save LR in a function that never returns, unless asked for tables. The return
 * address is then nowhere in the process, but the file gives it if one place calls the function.
 */
#include "lib/unwind/rules/sources.h"

#define MAX_CODE_SIZE (256u << 10)
#define MAX_FUNCTION_SIZE 4096
#define MAX_STEPS 2000

struct references {
	uint32_t entry; /* the last call target at or before the site */
	uint32_t return_address;
	uint32_t count;
};

static bool may_jump_far(const struct unwind_range *code, uint32_t pc)
{
	if (pc & THUMB)
		return half_at(code, pc - THUMB) >> 11 == 0x1e && half_at(code, pc + 1) & 0x8000;
	return bits(word_at(code, pc), 25, 3) == 5;
}

static void find_calls(const struct site *site, uint32_t mode, struct references *found)
{
	const struct unwind_range *code = site->code;
	struct insn insn;

	for (uint32_t offset = -code->start & 3; offset < code->size; offset += mode ? 2 : 4) {
		uint32_t pc = code->start + offset + mode;

		if (!may_jump_far(code, pc))
			continue;
		decode(code, pc, &insn);
		if (insn.op != OP_CALL || insn.imm < found->entry ||
		    (insn.imm ^ site->pc) & THUMB ||
		    site->pc - site->is_return - insn.imm > MAX_FUNCTION_SIZE)
			continue;
		found->count = insn.imm == found->entry ? found->count + 1 : 1;
		found->entry = insn.imm;
		found->return_address = pc + insn.size;
	}
}

/* Tail calls need not be counted: compilers always call a function that does not return. */
bool unwind_rule_from_sole_caller(const struct site *site, struct rule *rule)
{
	const struct machine *machine = &site->explorer->path.machine;
	struct references found = { 0, 0, 0 };
	enum event event;

	if (site->code->size > MAX_CODE_SIZE)
		return false;
	find_calls(site, 0, &found);
	find_calls(site, THUMB, &found);
	if (found.count != 1)
		return false;
	unwind_explore_from(site->explorer, site->code, found.entry, site->pc, MAX_STEPS);
	do
		event = unwind_explore(site->explorer);
	while (event == EVENT_JUMP);
	if (event != EVENT_GOAL || (machine->regs[SP] & 0xff) != value_of(SP) ||
	    value_offset(machine->regs[SP]) > 0)
		return false;
	rule->sp = value_add(value_of(SP), -(uint32_t)value_offset(machine->regs[SP]));
	rule->pc = value_add(value_of(PC), found.return_address - (site->pc & ~THUMB));
	rule->r7 = machine->regs[R7] == value_of(R7) ? value_of(R7) : VALUE_UNKNOWN;
	rule->r11 = machine->regs[R11] == value_of(R11) ? value_of(R11) : VALUE_UNKNOWN;
	return true;
}
