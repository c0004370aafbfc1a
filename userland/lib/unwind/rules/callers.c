// SPDX-License-Identifier: MIT
/*
 * Clang, and GCC up to 4.4, do not save LR in a function that never returns. The return address is
 * then nowhere in the process, but the file tells which places call the function.
 */
#include "lib/unwind/rules/sources.h"

/* Each new site costs a scan of the file. A function has few calls, but many instructions. */
#define MAX_SMALL_CODE_SIZE (256u << 10)
#define MAX_CODE_SIZE (4u << 20)
#define MAX_FUNCTION_SIZE 4096
#define MAX_STEPS 2000

struct call {
	uint32_t callee, return_address;
};

/* The first direct call at or after from, in either mode, whose callee is in [low, high]. */
static bool find_call(const struct unwind_range *code, uint32_t from, uint32_t low, uint32_t high,
		      struct call *call)
{
	struct insn insn;

	for (uint32_t at = from & ~THUMB; range_has(code, at, 4); at += 2) {
		const target_u16 *halves = (const target_u16 *)range_bytes(code, at);

		for (uint32_t mode = 0; mode <= THUMB; mode++) {
			if (mode ? halves[0] >> 11 != 0x1e || halves[1] < 0xc000 :
				   at & 2 || bits(halves[1], 9, 3) != 5)
				continue;
			decode(code, at + mode, &insn);
			if (insn.op == OP_CALL && insn.imm - low <= high - low &&
			    !((insn.imm ^ high) & THUMB)) {
				*call = (struct call){ insn.imm, at + mode + insn.size };
				return true;
			}
		}
	}
	return false;
}

uint32_t unwind_next_caller(const struct site *site, uint32_t entry, uint32_t last)
{
	uint32_t tag = cache_tag(site->image->id, last ? KEY_NEXT_CALLER : KEY_FIRST_CALLER);
	const struct cache_entry *found = unwind_cache_find(site->cache, last ?: entry, tag);
	struct call call = { 0, 0 };

	if (found)
		return found->as.words[0];
	find_call(site->code, last ?: (site->code->start + 3) & ~3u, entry, entry, &call);
	unwind_cache_add(site->cache, last ?: entry, tag)->as.words[0] = call.return_address;
	return call.return_address;
}

/* The nearest address at or before the site that is called, its last call, and their number. */
static uint32_t find_entry(const struct site *site, struct call *nearest)
{
	uint32_t high = site->pc - 2 * site->is_return, count = 0;
	struct call call = { high > MAX_FUNCTION_SIZE ? high - MAX_FUNCTION_SIZE : 1,
			     (site->code->start + 3) & ~3u };

	*nearest = call;
	while (find_call(site->code, call.return_address, call.callee, high, &call)) {
		count = call.callee == nearest->callee ? count + 1 : 1;
		*nearest = call;
	}
	return count;
}

static uint32_t relative_to(const struct site *site, uint32_t address)
{
	return value_add(value_of(PC), address - (site->pc & ~THUMB));
}

/* Tail calls need not be counted: compilers always call a function that does not return. */
enum rule_kind unwind_rule_from_callers(const struct site *site, struct rule *rule)
{
	const struct machine *machine = &site->explorer->path.machine;
	bool small = site->code->size <= MAX_SMALL_CODE_SIZE;
	struct call call;
	enum event event;
	uint32_t count;

	if (!small && (!site->is_return || site->code->size > MAX_CODE_SIZE))
		return RULE_NONE;
	count = find_entry(site, &call);
	if (!count)
		return RULE_NONE;
	unwind_explore_from(site->explorer, site->code, call.callee, site->pc, MAX_STEPS);
	do
		event = unwind_explore(site->explorer);
	while (event == EVENT_JUMP);
	if (event != EVENT_GOAL || (machine->regs[SP] & 0xff) != value_of(SP) ||
	    value_offset(machine->regs[SP]) > 0)
		return RULE_NONE;
	rule->sp = value_add(value_of(SP), -(uint32_t)value_offset(machine->regs[SP]));
	rule->r7 = machine->regs[R7] == value_of(R7) ? value_of(R7) : VALUE_UNKNOWN;
	rule->r11 = machine->regs[R11] == value_of(R11) ? value_of(R11) : VALUE_UNKNOWN;
	/* A large file is often a library, whose functions are called from other files too. */
	if (small && count == 1) {
		rule->pc = relative_to(site, call.return_address);
		return RULE_STEP;
	}
	rule->pc = relative_to(site, call.callee);
	return RULE_LOST_RETURN;
}
