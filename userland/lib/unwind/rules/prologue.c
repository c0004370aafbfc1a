// SPDX-License-Identifier: MIT
/*
 * Rules from what has run, for code with no way out: endless loops, calls that never return, and
 * interpreters that leave by computed goto. Scans back for a prologue, then finds a path from it.
 */
#include "lib/unwind/rules/sources.h"

#define MAX_STEPS 16000
#define MAX_STEPS_TO_DISPATCH 200
#define MAX_PROLOGUES 3
#define MAX_FUNCTION_SIZE (256u << 10)
#define MAX_LEAF_SIZE 1024
#define MAX_LEAF_STEPS 4
#define MAX_PROLOGUE_STEPS 24
#define SCAN_BLOCK 512

/* PUSH, STR LR, and the STR or STRD of r3 or r4 that opens a frame built from pairs. */
static bool thumb_saves_lr(const struct unwind_range *code, uint32_t at, uint32_t half)
{
	uint32_t second;

	if (half >> 8 == 0xb5)
		return true;
	second = half_at(code, at + 2);
	if (half == 0xe92d)
		return second >> 13 == 2;
	if (half == 0xf84d)
		return second == 0xed04 || (second >> 8 == 0x4d && (second & 0xff) > 4);
	return half == 0xe96d &&
	       (second >> 12 == 3 || second >> 12 == 4 || bits(second, 8, 4) == LR);
}

/* As above, and Go's one store that also makes the frame. */
static bool arm_saves_lr(uint32_t word)
{
	return (word & 0xffff4000) == 0xe92d4000 || (word & 0xfffff003) == 0xe52de000 ||
	       (word & 0xff7fffff) == 0xe72de00b || (word & 0xfffff0f0) == 0xe16d40f0 ||
	       (((word & 0xffffff00) == 0xe52d4000 || (word & 0xffffff00) == 0xe52d3000) &&
		(word & 0xff) > 4);
}

/* The last place in [floor, at) that saves LR, or 0. The caller has checked the bounds. */
static uint32_t scan(const struct unwind_range *code, uint32_t floor, uint32_t at, uint32_t mode)
{
	while (at > floor && mode != THUMB) {
		at -= 4;
		if (arm_saves_lr(*(const target_u32 *)range_bytes(code, at)))
			return at;
	}
	while (at > floor) {
		uint32_t half;

		at -= 2;
		half = *(const target_u16 *)range_bytes(code, at);
		if ((half >> 8 == 0xb5 || (half & 0xee9f) == 0xe80d) &&
		    thumb_saves_lr(code, at, half) && !unwind_is_not_instruction(code, at))
			return at | THUMB;
	}
	return 0;
}

/* Answers are cached by block, so that a large function is scanned once. */
uint32_t unwind_find_prologue(const struct site *site, uint32_t pc)
{
	uint32_t mode = pc & THUMB, at = pc & (mode ? ~1u : ~3u), found = 0, block;
	uint32_t tag = cache_tag(site->image->id, KEY_PROLOGUE), first = at & -SCAN_BLOCK, floor;

	if (!range_has(site->code, at - 2, 2))
		return 0;
	floor = range_floor(site->code, at, MAX_FUNCTION_SIZE) & ~3u;
	for (block = first; !found; at = block, block -= SCAN_BLOCK) {
		const struct cache_entry *entry;

		found = scan(site->code, block > floor ? block : floor, at, mode);
		if (found || block <= floor)
			break;
		entry = unwind_cache_find(site->cache, block | mode, tag);
		if (entry) {
			found = entry->as.rule.pc;
			break;
		}
	}
	for (; first > block; first -= SCAN_BLOCK)
		unwind_cache_add(site->cache, first | mode, tag)->as.rule.pc = found;
	return found;
}

static uint32_t bytes_reserved(const struct insn *insn)
{
	if (insn->cond != COND_ALWAYS)
		return 0;
	if (insn_is_push(insn))
		return insn->regs > REG(LR) ? 0 : -insn->step;
	if (insn->op == OP_ADD && insn->rd == SP && insn->rn == SP && (int32_t)insn->imm < 0)
		return -insn->imm;
	return 0;
}

/* PUSH without LR, VPUSH and SUB SP, by their first halfword or their word. */
static bool may_reserve(const struct unwind_range *code, uint32_t pc)
{
	uint32_t half = half_at(code, pc - THUMB), word = word_at(code, pc);

	if (pc & THUMB)
		return half >> 8 == 0xb4 || half >> 7 == 0x161 || (half & 0xe00f) == 0xe00d;
	return (word & 0xf00f0000) == 0xe00d0000;
}

/* On the way there may be an early exit, which gives the stack back and branches. */
static NOINLINE bool flows_into(const struct unwind_range *code, uint32_t from, uint32_t pc)
{
	uint32_t leaving = COND_ALWAYS;
	struct insn insn;

	for (; from < pc; from += insn.size) {
		decode(code, from, &insn);
		if (insn.cond != COND_ALWAYS && insn_moves_sp(&insn))
			leaving = insn.cond;
		else if (leaving != COND_ALWAYS && insn.cond == leaving && insn.op == OP_BRANCH)
			leaving = COND_ALWAYS;
		else if (insn.op > OP_IT || insn_moves_sp(&insn) ||
			 (insn.op == OP_LOAD && insn.regs & REG(PC)))
			return false;
	}
	return from == pc && leaving == COND_ALWAYS;
}

bool unwind_runs_from_prologue(const struct site *site)
{
	uint32_t prologue = site->pc & THUMB ? 0 : unwind_find_prologue(site, site->pc);

	return prologue && flows_into(site->code, prologue + 4, site->pc);
}

/* No prologue pushes like this, but the constant before a function can read so. */
static bool mixes_arguments(const struct insn *insn)
{
	return insn->op == OP_STORE && insn->regs & 0xf &&
	       (insn->regs > 0xf || !(insn->regs & REG(3)));
}

/* An early exit just before the rest of the prologue shows that the push was real. */
static bool gives_back(const struct insn *insn, uint32_t size)
{
	return insn->cond != COND_ALWAYS && insn->op == OP_ADD && insn->rd == SP &&
	       insn->imm == size;
}

/* What the instruction at from reserves for the prologue at pc, and where the next one is. */
static NOINLINE uint32_t reserved_at(const struct unwind_range *code, uint32_t from, uint32_t pc,
				     uint32_t *next)
{
	struct insn insn;
	uint32_t size;

	decode(code, from, &insn);
	size = bytes_reserved(&insn);
	*next = from + insn.size;
	if (!size || !mixes_arguments(&insn))
		return size;
	decode(code, pc - 8, &insn);
	return gives_back(&insn, size) ? size : 0;
}

/*
 * Variadic functions, and those with a structure split by the call, spill r0-r3 first. A switch of
 * coroutines may push LR twice.
 */
uint32_t unwind_prologue_start(const struct unwind_range *code, uint32_t pc, uint32_t *reserved)
{
	uint32_t stride = pc & THUMB ? 2 : 4, next;

	for (uint32_t from = pc - stride; pc - from <= 8 * stride; from -= stride) {
		if (!may_reserve(code, from))
			continue;
		*reserved = reserved_at(code, from, pc, &next);
		if (*reserved && flows_into(code, next, pc) &&
		    !(pc & THUMB && unwind_is_not_instruction(code, from - THUMB)))
			return from;
	}
	*reserved = 0;
	return pc;
}

bool unwind_prologue_fits(const struct unwind_range *code, uint32_t pc, const struct rule *rule)
{
	uint32_t base = value_base(rule->sp), saved = 0, size;
	struct insn insn;

	unwind_prologue_start(code, pc, &size);
	for (uint32_t steps = 0; steps < MAX_PROLOGUE_STEPS; steps++, pc += insn.size) {
		decode(code, pc, &insn);
		if (base != SP && insn.op == OP_ADD && insn.rd == base && insn.rn == SP)
			return size - insn.imm == (uint32_t)value_offset(rule->sp);
		if (insn_ends_block(&insn) || insn.op == OP_CALL)
			break;
		size += insn_is_push(&insn) ? -insn.step : bytes_reserved(&insn);
		saved |= insn_is_push(&insn) ? insn.regs : 0;
	}
	return rule->sp == value_add(value_of(SP), size) &&
	       !(saved & REG(R7)) == !(rule->r7 & VALUE_MEMORY) &&
	       !(saved & REG(R11)) == !(rule->r11 & VALUE_MEMORY);
}

/* The machine started at the function's entry, where SP was the caller's. */
static bool is_on_stack(uint32_t value)
{
	return (value & 0xff) == value_of(SP);
}

static bool is_frame_pointer(const struct machine *machine, uint32_t reg, uint32_t slot)
{
	uint32_t value = machine->regs[reg];

	if (!is_on_stack(value) || !machine->slots[slot])
		return false;
	return !is_on_stack(machine->regs[SP]) || value == machine->slots[slot] ||
	       value == machine->slots[SLOT_LR];
}

/* Where the caller's value of a register is now, given the caller's SP. */
static uint32_t locate(const struct machine *machine, uint32_t reg, uint32_t slot, uint32_t sp)
{
	uint32_t address = machine->slots[slot];

	if (is_on_stack(address) && machine_has_saved(machine, slot))
		return value_load(value_add(sp, (uint32_t)value_offset(address)));
	if (machine->regs[reg] == value_of(reg))
		return value_of(reg);
	for (uint32_t copy = 0; copy < PC; copy++)
		if (machine->regs[copy] == value_of(reg))
			return value_of(copy);
	return VALUE_UNKNOWN;
}

static bool make_rule(const struct machine *machine, struct rule *rule)
{
	uint32_t base = SP, sp, pc;

	if (is_frame_pointer(machine, R11, SLOT_R11))
		base = R11;
	if (is_frame_pointer(machine, R7, SLOT_R7) &&
	    (base == SP || !is_on_stack(machine->regs[SP])))
		base = R7;
	if (!is_on_stack(machine->regs[base]) || value_offset(machine->regs[base]) > 0)
		return false;
	sp = value_add(value_of(base), -(uint32_t)value_offset(machine->regs[base]));
	pc = locate(machine, LR, SLOT_LR, sp);
	if (pc == VALUE_UNKNOWN)
		return false;
	rule->sp = sp;
	rule->pc = pc;
	rule->r7 = locate(machine, R7, SLOT_R7, sp);
	rule->r11 = locate(machine, R11, SLOT_R11, sp);
	return true;
}

enum reach {
	REACH_NO,
	REACH_PERHAPS,
	REACH_YES
};

/*
 * A function keeps one frame for all its calls and computed gotos. So if the site is out of reach
 * only because a jump cannot be followed, the frame at that jump is probably the site's too.
 */
static enum reach follow_from(const struct site *site, uint32_t start, enum ending ending,
			      bool guess, struct rule *rule)
{
	struct explorer *explorer = site->explorer;
	const struct machine *machine = &explorer->path.machine;
	bool has_body = false;
	enum event event;

	unwind_explore_from(explorer, site->code, start, site->pc,
			    ending == ENDING_TAIL_CALL ? MAX_STEPS_TO_DISPATCH : MAX_STEPS);
	explorer->report_calls = guess && ending != ENDING_TAIL_CALL;
	while ((event = unwind_explore(explorer)) != EVENT_DONE) {
		/* A frameless function can follow a call that does not return. */
		if (event == EVENT_GOAL && ending == ENDING_TAIL_CALL &&
		    machine->regs[LR] == VALUE_DEAD)
			return REACH_NO;
		if (event == EVENT_GOAL)
			return make_rule(machine, rule) ? REACH_YES : REACH_NO;
		if (event == EVENT_PROLOGUE) {
			/* A tail call has led to another function. */
			if (machine->slots[SLOT_LR] && !machine_has_saved(machine, SLOT_LR))
				unwind_explore_abandon(explorer);
		} else if (guess && machine_has_saved(machine, SLOT_LR) &&
			   (event != EVENT_JUMP || machine->regs[PC] != VALUE_DEAD) &&
			   make_rule(machine, rule)) {
			if (event == EVENT_JUMP)
				return REACH_PERHAPS;
			has_body = true;
			explorer->report_calls = false;
		}
	}
	return has_body && explorer->gave_up ? REACH_PERHAPS : REACH_NO;
}

/* A function that keeps LR in its register may still take stack, in several steps. */
static bool follow_leaf(const struct site *site, uint32_t prologue, struct rule *rule)
{
	uint32_t stride = site->pc & THUMB ? 2 : 4, failures = 0, tries = 0;
	bool found = false;
	struct insn insn;

	for (uint32_t back = stride;
	     back <= MAX_LEAF_SIZE && failures < 2 && tries < MAX_LEAF_STEPS; back += stride) {
		uint32_t start = site->pc - back;

		if (start <= prologue)
			break;
		if (!may_reserve(site->code, start))
			continue;
		decode(site->code, start, &insn);
		if (!bytes_reserved(&insn))
			continue;
		tries++;
		if (follow_from(site, start, ENDING_NONE, false, rule) == REACH_YES)
			found = true;
		else
			failures++;
	}
	return found;
}

bool unwind_rule_from_entry(const struct site *site, uint32_t entry, struct rule *rule)
{
	struct explorer *explorer = site->explorer;
	enum event event;

	unwind_explore_from(explorer, site->code, entry, site->pc, MAX_STEPS_TO_DISPATCH);
	while ((event = unwind_explore(explorer)) != EVENT_DONE)
		if (event == EVENT_GOAL)
			return explorer->path.machine.regs[LR] == value_of(LR) &&
			       make_rule(&explorer->path.machine, rule);
	return false;
}

bool unwind_rule_for_dispatcher(const struct site *site, uint32_t entry, struct rule *rule)
{
	struct explorer *explorer = site->explorer;
	const struct machine *machine = &explorer->path.machine;
	enum event event;

	unwind_explore_from(explorer, site->code, entry, 0, MAX_STEPS_TO_DISPATCH);
	while ((event = unwind_explore(explorer)) != EVENT_DONE)
		if (event == EVENT_JUMP &&
		    (explorer->insn.op == OP_BX || explorer->insn.op == OP_GOTO) &&
		    machine->regs[PC] != value_of(LR) && machine_has_saved(machine, SLOT_LR) &&
		    machine->slots[SLOT_R7] && machine->slots[SLOT_R11])
			return make_rule(machine, rule) && value_base(rule->sp) == SP;
	return false;
}

bool unwind_rule_from_prologue(const struct site *site, enum ending ending, struct rule *rule)
{
	uint32_t nearest = unwind_find_prologue(site, site->pc), prologue = nearest, reserved;
	bool may_be_leaf = !site->is_return && ending != ENDING_TAIL_CALL;

	for (uint32_t tries = 0; prologue && tries < MAX_PROLOGUES; tries++) {
		uint32_t start = unwind_prologue_start(site->code, prologue, &reserved);
		enum reach reach =
			follow_from(site, start, ending, !tries && ending != ENDING_NONE, rule);

		if (reach == REACH_PERHAPS)
			rule->flags |= RULE_GUESSED;
		if (reach != REACH_NO)
			return true;
		if (!tries && may_be_leaf && follow_leaf(site, nearest, rule))
			return true;
		if (ending != ENDING_FRAMED)
			return false;
		prologue = unwind_find_prologue(site, prologue);
	}
	return !nearest && may_be_leaf && follow_leaf(site, 0, rule);
}
