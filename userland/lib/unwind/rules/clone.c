// SPDX-License-Identifier: MIT
/* Finds where threads start, by following the child's side of the clone system call. */
#include "lib/unwind/rules/start.h"

#define MAX_SETUP_SIZE 64
#define MAX_SHARED_SIZE 24
#define MAX_STEPS 128
#define MAX_STEPS_IN_FRAME 2000
/* Reading all of a larger file would cost the device more than the stack is worth. */
#define MAX_SCANNED_SIZE (4u << 20)
#define MAX_CLONES 4
#define FLAGS_OF_ZERO 0x60000000u

static bool is_clone(const struct unwind_range *code, uint32_t svc)
{
	uint32_t stride = svc & THUMB ? 2 : 4;
	struct insn insn;

	for (uint32_t back = stride; back <= MAX_SETUP_SIZE; back += stride) {
		uint32_t number;

		decode(code, svc - back, &insn);
		if (insn.op == OP_SVC)
			break;
		if ((insn.op != OP_CONSTANT && insn.op != OP_LITERAL) || insn.rd != R7)
			continue;
		number = insn.op == OP_LITERAL ? word_at(code, insn.imm) : insn.imm;
		return number == NR_CLONE || number == NR_CLONE3;
	}
	return false;
}

static bool child_runs(const struct unwind_range *code, uint32_t pc, const struct insn *insn)
{
	if (insn->cond == COND_REGISTER)
		return !(half_at(code, pc - THUMB) & 0x800); /* CBZ, not CBNZ */
	return condition_holds(insn->cond, FLAGS_OF_ZERO);
}

/* The child's r0 is 0, and the first thing that any wrapper does is to test that. */
uint32_t unwind_new_thread_start(const struct unwind_range *code, uint32_t svc)
{
	uint32_t start = 0, it = 0;
	struct insn insn;

	if (!is_clone(code, svc))
		return 0;
	for (uint32_t pc = svc; pc - svc <= MAX_SHARED_SIZE; pc += insn.size) {
		decode(code, pc, &insn);
		if (it)
			insn.cond = (uint8_t)(it >> 4);
		it = insn.op == OP_IT ? insn.imm : it_advance(it);
		if (!insn_changes_flow(&insn))
			continue;
		if (insn.cond == COND_ALWAYS)
			break;
		if (child_runs(code, pc, &insn))
			return insn.op == OP_BRANCH ? insn.imm : 0;
		start = pc + insn.size;
	}
	return start;
}

/* After fork the child goes on in a copy of the parent's stack, and so it can return. */
static bool can_return(const struct site *site, uint32_t start)
{
	struct explorer *explorer = site->explorer;
	const struct machine *machine = &explorer->path.machine;
	enum event event;

	unwind_explore_from(explorer, site->code, start, 0, MAX_STEPS);
	while ((event = unwind_explore(explorer)) != EVENT_DONE) {
		uint32_t target = machine->regs[PC];

		if (event == EVENT_PROLOGUE)
			unwind_explore_abandon(explorer);
		else if (target == value_of(LR) ||
			 (target & VALUE_MEMORY &&
			  (machine->popped & REG(PC) || target == machine->regs[LR])))
			return true;
	}
	return explorer->gave_up;
}

/* The child's start for the nearest clone before the site, which is put in *svc; or 0. */
static uint32_t find_thread_start(const struct site *site, uint32_t distance, uint32_t *svc)
{
	uint32_t stride = site->pc & THUMB ? 2 : 4;

	*svc = 0;
	if (!may_follow(site->code, site->pc, distance, site->pc & THUMB ? 0xdf : 0xef))
		return 0;
	for (*svc = site->pc - stride; site->pc - *svc <= distance; *svc -= stride) {
		uint32_t start;

		if (!is_svc(site->code, *svc))
			continue;
		start = unwind_new_thread_start(site->code, *svc);
		if (start)
			return can_return(site, start) ? 0 : start;
	}
	return 0;
}

bool unwind_in_thread_entry(const struct site *site, uint32_t distance)
{
	uint32_t svc, start = find_thread_start(site, distance, &svc);

	return start && unwind_is_reached_from(site, start, 0);
}

bool unwind_just_cloned(const struct site *site)
{
	uint32_t svc, start = find_thread_start(site, MAX_SHARED_SIZE, &svc);
	struct insn insn;

	/* The parent, once on its own, may well have 0 in r0. */
	for (uint32_t pc = svc; start && pc < site->pc; pc += insn.size) {
		decode(site->code, pc, &insn);
		if (pc == start || (insn.op == OP_BRANCH && insn.imm == start))
			return false;
	}
	return start;
}

static void scan_for_clones(const struct site *site, uint32_t *starts)
{
	const struct unwind_range *code = site->code;
	uint32_t count = 0;

	for (uint32_t at = (code->start + 3) & ~3u; range_has(code, at, 4) && count < MAX_CLONES;
	     at += 4) {
		uint32_t word = *(const target_u32 *)range_bytes(code, at), svc = at;

		if (word >> 16 == 0xdf00)
			svc = at + 2 + THUMB;
		else if ((word & 0xffff) == 0xdf00)
			svc = at + THUMB;
		else if (word != 0xef000000)
			continue;
		starts[count] = unwind_new_thread_start(code, svc);
		if (starts[count] && !can_return(site, starts[count]))
			count++;
	}
	while (count < MAX_CLONES)
		starts[count++] = 0;
}

bool unwind_is_started_by_clone(const struct site *site, uint32_t svc)
{
	uint32_t tag = cache_tag(site->image->id, KEY_CLONES), starts[MAX_CLONES];
	const struct cache_entry *entry;
	struct cache_entry *added;

	if (svc)
		return unwind_is_reached_from(site, unwind_new_thread_start(site->code, svc),
					      MAX_STEPS_IN_FRAME);
	if (site->code->size > MAX_SCANNED_SIZE)
		return false;
	entry = unwind_cache_find(site->cache, site->code->start, tag);
	if (!entry) {
		scan_for_clones(site, starts);
		entry = added = unwind_cache_add(site->cache, site->code->start, tag);
		for (uint32_t i = 0; i < MAX_CLONES; i++)
			added->as.words[i] = starts[i];
	}
	for (uint32_t i = 0; i < MAX_CLONES; i++)
		if (unwind_is_reached_from(site, entry->as.words[i], MAX_STEPS_IN_FRAME))
			return true;
	return false;
}
