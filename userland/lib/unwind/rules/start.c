// SPDX-License-Identifier: MIT
/* Recognises the code that nothing called: where a process or a thread starts. */
#include "lib/unwind/rules/sources.h"

#define MAX_ENTRY_SIZE 256
#define MAX_STEPS 128

/* Whether the site can be reached from start with no return address saved on the way. */
static bool is_reached_from(const struct site *site, uint32_t start)
{
	enum event event;

	unwind_explore_from(site->explorer, site->code, start, site->pc, MAX_STEPS);
	while ((event = unwind_explore(site->explorer)) != EVENT_DONE) {
		if (event == EVENT_GOAL)
			return true;
		if (event == EVENT_PROLOGUE)
			unwind_explore_abandon(site->explorer);
	}
	return false;
}

/* Old linkers point a library's e_entry at its first function, which saves LR or returns to it. */
static bool uses_return_address(const struct site *site, uint32_t start)
{
	const struct machine *machine = &site->explorer->path.machine;

	unwind_explore_from(site->explorer, site->code, start, 0, MAX_STEPS);
	while (unwind_explore(site->explorer) != EVENT_DONE) {
		if (machine->regs[LR] == value_of(LR))
			return true;
		unwind_explore_abandon(site->explorer);
	}
	return false;
}

bool unwind_in_process_entry(const struct site *site)
{
	uint32_t entry = site->image->entry;

	return entry && site->pc - entry < MAX_ENTRY_SIZE && is_reached_from(site, entry) &&
	       !uses_return_address(site, entry);
}

static bool is_clone(const struct unwind_range *code, uint32_t svc)
{
	uint32_t stride = svc & THUMB ? 2 : 4;
	struct insn insn;

	for (uint32_t back = stride; back <= 16; back += stride) {
		uint32_t number;

		decode(code, svc - back, &insn);
		if ((insn.op != OP_CONSTANT && insn.op != OP_LITERAL) || insn.rd != R7)
			continue;
		number = insn.op == OP_LITERAL ? word_at(code, insn.imm) : insn.imm;
		return number == NR_CLONE || number == NR_CLONE3;
	}
	return false;
}

/* The instruction after a clone system call at most distance before the site, or 0. */
static uint32_t after_clone(const struct site *site, uint32_t distance)
{
	uint32_t stride = site->pc & THUMB ? 2 : 4;

	for (uint32_t back = 0; back <= distance; back += stride)
		if (is_svc(site->code, site->pc - back - stride) &&
		    is_clone(site->code, site->pc - back - stride))
			return site->pc - back;
	return 0;
}

/* Only for a site with no way to return, which the parent's side of the call has. */
bool unwind_in_thread_entry(const struct site *site)
{
	uint32_t start = after_clone(site, 96);

	return start && is_reached_from(site, start);
}

/* Parent and child share the test of r0 and the branch that parts them. */
bool unwind_just_cloned(const struct site *site)
{
	return after_clone(site, 4);
}
