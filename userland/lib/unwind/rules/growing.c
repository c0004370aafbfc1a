// SPDX-License-Identifier: MIT
/*
 * OpenSSL's SHA-1 and SHA-512 lower SP as their rounds go by, so that one instruction runs with
 * frames of many sizes. No path tells which, and the walk has to search: see walk/growing.c.
 */
#include "lib/unwind/rules/sources.h"

#define MAX_FUNCTION_SIZE 4096
#define R4_TO_IP_AND_LR 0x5ff0

static bool lowers_sp(const struct insn *insn)
{
	return insn->op == OP_ADD && insn->rd == SP && insn->rn == SP && (int32_t)insn->imm < 0;
}

/* A function with a fixed frame has made all of it before the end of its first loop. */
static bool lowers_sp_late(const struct unwind_range *code, uint32_t prologue)
{
	uint32_t lowered = 0, count = 0;
	bool looped = false;
	struct insn insn;

	decode(code, prologue, &insn);
	if (insn.regs >> 4 != R4_TO_IP_AND_LR >> 4)
		return false;
	for (uint32_t pc = prologue; pc - prologue < MAX_FUNCTION_SIZE; pc += insn.size) {
		decode(code, pc, &insn);
		if (insn.op == OP_LOAD && insn.regs & (REG(LR) | REG(PC)) && insn.regs & REG(IP) &&
		    insn.regs & REG(4) && insn.rn == SP && insn.step)
			break;
		if (lowers_sp(&insn)) {
			if (looped)
				return true;
			lowered = pc;
			count++;
		}
		if (insn.op == OP_BRANCH && insn.imm <= pc) {
			if (count > 1 && insn.imm <= lowered)
				return true;
			looped = true;
		}
	}
	return false;
}

bool unwind_rule_for_growing_frame(const struct site *site, struct rule *rule)
{
	uint32_t prologue = rule_saves_r4_to_lr(rule) ? unwind_find_prologue(site, site->pc) : 0;

	if (!prologue || !lowers_sp_late(site->code, prologue))
		return false;
	rule->sp = VALUE_UNKNOWN;
	rule->pc = value_add(value_of(PC), (prologue & ~THUMB) - (site->pc & ~THUMB));
	return true;
}
