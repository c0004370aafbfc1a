// SPDX-License-Identifier: MIT
/*
 * Rules from what is still to run. Every path from an instruction to a return undoes the frame as
 * it stands at that instruction, so one path is enough, and the function's start is not needed.
 */
#include "lib/unwind/rules/sources.h"

#define MAX_STEPS 4000
#define MAX_SWITCH_SIZE 32
#define MAX_LONGJMP_TAIL_SIZE 96
#define MAX_ARGUMENTS_SIZE 64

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
	/* APCS frames hold SP next to the return address. So may a jmp_buf, but above its pointer. */
	return value_is_below(value, sp) || (sp & VALUE_MEMORY && sp + (4 << 8) == value &&
					     (value_offset(sp) < 0 || value_base(sp) == SP));
}

/*
 * An inner routine of assembly may keep LR in its caller's frame, to use that register too. Nearer
 * to SP, the word would be an argument that is being jumped to.
 */
static bool is_in_callers_frame(const struct machine *machine, uint32_t value)
{
	return (value & 0xff) == (VALUE_MEMORY | SP) && value == machine->regs[PC] &&
	       value_offset(value) >= MAX_ARGUMENTS_SIZE && machine->regs[SP] == value_of(SP) &&
	       machine->regs[LR] != VALUE_DEAD;
}

static bool make_rule(const struct machine *machine, uint32_t pc, uint32_t reserved,
		      struct rule *rule)
{
	uint32_t sp = machine->regs[SP];

	if (reserved)
		sp = value_add(sp, reserved);
	if (!is_return_address(pc, sp) && !is_in_callers_frame(machine, pc))
		return false;
	if (!present(sp) || value_offset(sp) & 3 || (value_base(sp) == SP && value_offset(sp) < 0))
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

/*
 * A function gives r4-r11 back unchanged, so it has changed one only if it has saved it. Around a
 * system call, bionic keeps r7 in IP.
 */
static bool has_changed_saved_register(const struct machine *machine)
{
	for (uint32_t reg = 4; reg <= R11; reg++)
		if (machine->regs[reg] != value_of(reg) && !(machine->regs[reg] & VALUE_MEMORY) &&
		    (reg != R7 || machine->regs[R7] != value_of(IP)))
			return true;
	return false;
}

/* longjmp and a throw set SP, and load r4-r11 from somewhere other than the frame they leave. */
static bool has_loaded_context(const struct machine *machine)
{
	uint32_t r11 = machine->regs[R11], sp = machine->regs[SP];

	if (!(r11 & VALUE_MEMORY) || value_base(r11) == SP)
		return false;
	if (sp & VALUE_MEMORY && !value_base(sp))
		return true;
	return machine->rebased && (sp == VALUE_UNKNOWN || value_base(r11) != value_base(sp));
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

static bool is_veneer(const struct explorer *explorer)
{
	const struct insn *insn = &explorer->insn;

	return insn->op == OP_VENEER || (insn->op == OP_BX && insn->rm == IP &&
					 unwind_follows_fixed_ip(explorer->code, explorer->at));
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
	else if (is_veneer(explorer) || machine->slots[SLOT_LR])
		return make_rule(machine, lr, 0, search->rule);
	else if (is_goto(explorer))
		search->has_goto = true;
	else if (!search->has_fallback && make_rule(machine, lr, 0, search->rule))
		search->has_tail_call = true;
	return false;
}

/* ARMv4T code returns through a low register, perhaps popped with r0, and mcount through IP. */
static bool pops_return_address(const struct explorer *explorer, uint32_t reg)
{
	uint32_t popped = explorer->path.machine.popped;

	if (reg == IP)
		return popped & REG(IP);
	if (!(explorer->at & THUMB))
		popped &= ~REG(0);
	return (reg < 4 && popped == REG(reg)) ||
	       unwind_is_popped_return(explorer->code, explorer->at, reg);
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
		returns |= insn->rm == LR || pops_return_address(search->explorer, insn->rm);
	if (!returns)
		return at_other_jump(search);
	search->framed |= machine->regs[SP] != value_of(SP) || target & VALUE_MEMORY;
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
	machine->regs[PC] = pc;
	return make_rule(machine, pc, 0, search->rule);
}

static bool is_on_stack_or_same(uint32_t value, uint32_t reg)
{
	return (value & 0xff) == (VALUE_MEMORY | SP) || value == value_of(reg);
}

/* Assembly may save a register later, in a frame that is already there. */
static bool saves_in_frame(const struct machine *machine, uint32_t slot)
{
	return machine->slots[slot] && value_offset(machine->slots[slot]) >= 0;
}

/* Every waypoint had the same SP as the site, so it has the same rule. */
static void share(const struct site *site, const struct rule *rule)
{
	const struct explorer *explorer = site->explorer;
	const struct machine *machine = &explorer->path.machine;

	if (machine->rebased || (rule->sp & 0xff) != value_of(SP) ||
	    (rule->pc & 0xff) != (VALUE_MEMORY | SP) || !is_on_stack_or_same(rule->r7, R7) ||
	    !is_on_stack_or_same(rule->r11, R11) || saves_in_frame(machine, SLOT_R7) ||
	    saves_in_frame(machine, SLOT_R11) || rule_saves_r4_to_lr(rule))
		return;
	for (uint32_t i = 1; i < explorer->nr_waypoints; i++) {
		struct rule *copy;

		if (!explorer->waypoints[i].confirmed)
			continue;
		copy = &unwind_cache_add(site->cache, explorer->waypoints[i].pc, explorer->tag)
				->as.rule;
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

/* Go's signal handler makes a thread call a function, and leaves the old LR above its frame. */
static bool reloads_lr_too(const struct explorer *explorer, const struct rule *rule)
{
	uint32_t lr = explorer->path.machine.regs[LR];

	return explorer->insn.op == OP_LOAD && explorer->insn.regs == REG(PC) && lr != rule->pc &&
	       lr & VALUE_MEMORY && lr == value_load(value_add(rule->sp, -4u));
}

static void begin(const struct site *site)
{
	struct explorer *explorer = site->explorer;

	unwind_explore_from(explorer, site->code, site->pc, 0, MAX_STEPS);
	explorer->path.conditions = site->conditions;
	/* If the way out takes SP from r3 after a call, then the callee must have kept it. */
	explorer->calls_keep_r3 = true;
	if (site->is_return)
		machine_call(&explorer->path.machine, true);
}

static enum ending search_from(const struct site *site, bool fast_forward, struct rule *rule)
{
	struct explorer *explorer = site->explorer;
	struct search search = {
		explorer, rule, site->is_return, false, false, false, false, false
	};
	enum event event;

	begin(site);
	explorer->report_calls = !site->is_return;
	explorer->fast_forward = fast_forward;
	explorer->cache = site->cache;
	explorer->tag = cache_tag(site->image->id, KEY_EXACT);
	while ((event = unwind_explore(explorer)) != EVENT_DONE) {
		if (at_event(&search, event)) {
			if (event == EVENT_JUMP && reloads_lr_too(explorer, rule))
				return ENDING_RESUME;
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

/* A switch of coroutines pushes its registers, and then moves an argument to SP. */
static bool leaves_for_other_stack(const struct site *site, const struct rule *rule)
{
	uint32_t base = value_base(rule->sp), stride = site->pc & THUMB ? 2 : 4;
	struct insn insn;

	for (uint32_t back = stride; base < 4 && back <= MAX_SWITCH_SIZE; back += stride) {
		decode(site->code, site->pc - back, &insn);
		if (insn.op != OP_STORE && insn.regs & REG(base))
			break;
		if (insn_is_push(&insn))
			return true;
	}
	return false;
}

/* Some versions of longjmp set SP and LR at once, and go on to check them or to load the rest. */
static bool has_loaded_sp_and_lr(const struct site *site)
{
	for (uint32_t back = 4; !(site->pc & THUMB) && back <= MAX_LONGJMP_TAIL_SIZE; back += 4) {
		uint32_t word = word_at(site->code, site->pc - back);

		/* An LDM whose base is one of r0-r7, or two MOVs from those. */
		if (back <= MAX_SWITCH_SIZE && (word & 0xfe18e000) == 0xe8106000)
			return true;
		if (word >> 3 == 0xe1a0d000 >> 3 &&
		    word_at(site->code, site->pc - back + 4) >> 3 == 0xe1a0e000 >> 3)
			return true;
		if (word == 0xe12fff1e || word == 0xe1a0f00e || word >> 24 == 0xea)
			break;
	}
	return false;
}

/* The site sets SP, just after the target of a long jump has had its registers loaded. */
static bool follows_load_of_context(const struct site *site)
{
	struct insn insn;

	decode(site->code, site->pc, &insn);
	if (insn.op != OP_ADD || insn.rd != SP)
		return false;
	decode(site->code, site->pc - 4, &insn);
	return insn.op == OP_LOAD && insn.size == 4 && insn.rn != SP && insn.rn != R7 &&
	       insn.rn != R11 && count_bits(insn.regs) >= (insn.regs & REG(LR) ? 2 : 8);
}

/* Assembly may branch to a function that aborts, which reads as a tail call with no frame to undo. */
static bool branches_out_of_frame(const struct site *site, const struct rule *rule)
{
	return rule->pc == value_of(LR) && rule->sp == value_of(SP) &&
	       site->explorer->path.machine.regs[PC] != value_of(LR) &&
	       unwind_runs_from_prologue(site);
}

enum ending unwind_rule_from_epilogue(const struct site *site, struct rule *rule)
{
	enum ending ending;

	if (site->is_return && unwind_data_follows_call(site->code, site->pc))
		return ENDING_FRAMED;
	if (!site->is_return && unwind_ends_switch_helper(site->code, site->pc))
		return search_from(site, false, rule) == ENDING_RETURN ? ENDING_RESUME :
									 ENDING_NONE;
	ending = search_from(site, true, rule);
	if (ending == ENDING_LOST)
		ending = search_from(site, false, rule);
	if (ending != ENDING_RETURN)
		return ending;
	if (branches_out_of_frame(site, rule))
		return ENDING_FRAMED;
	if (value_base(rule->sp) == SP)
		return rule->pc == value_of(LR) && has_loaded_sp_and_lr(site) ? ENDING_SWITCH :
										ending;
	if (follows_load_of_context(site))
		return ENDING_SWITCH;
	return leaves_for_other_stack(site, rule) ? ENDING_FRAMED : ending;
}

static uint16_t place_of(uint32_t value, uint32_t reg, uint32_t sp)
{
	uint32_t depth = (uint32_t)(value_offset(sp) - value_offset(value));

	/* What the path itself pushes and pops is still in the register. */
	if (value == value_of(reg) || (value & VALUE_MEMORY && !present(value)))
		return PLACE_UNCHANGED;
	return value & VALUE_MEMORY && value_is_below(value, sp) && depth <= UINT16_MAX ?
		       (uint16_t)depth :
		       PLACE_UNKNOWN;
}

void unwind_find_saved_registers(const struct site *site, uint16_t *places)
{
	const struct machine *machine = &site->explorer->path.machine;
	struct rule rule;
	struct search search = { site->explorer, &rule, false, false, false, false, false, false };
	enum event event = EVENT_DONE;

	begin(site);
	/* Assembly's inner routines need not keep all of r4-r11, so any return will do. */
	if (site->conditions.assumed == COND_NONE)
		do
			event = unwind_explore(site->explorer);
		while (event != EVENT_DONE && !at_event(&search, event) && !search.has_fallback);
	for (uint32_t reg = 4; reg < R11; reg++)
		places[reg - 4] = event == EVENT_DONE ? PLACE_UNKNOWN :
							place_of(machine->regs[reg], reg, rule.sp);
}
