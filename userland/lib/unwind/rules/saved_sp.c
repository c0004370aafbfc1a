// SPDX-License-Identifier: MIT
/*
 * Rules for frames that hold their own way back. Assembly that aligns SP and has no register to
 * spare keeps the old SP in the frame, and ends with "ldr sp, [sp, #n]" and a pop.
 */
#include "lib/unwind/rules/sources.h"

#define MAX_STEPS 4000
#define MAX_STEPS_TO_RETURN 32

/*
 * Finds a path to the load of SP, and gives the address that it reads. The machine's slot for a
 * copy of SP watches the given address, which the path may be yet to fill.
 */
static uint32_t run_to_reload(const struct site *site, uint32_t watched)
{
	struct explorer *explorer = site->explorer;
	struct machine *machine = &explorer->path.machine;
	enum event event;

	unwind_explore_from(explorer, site->code, site->pc, 0, MAX_STEPS);
	explorer->path.conditions = site->conditions;
	explorer->report_reloads = true;
	if (site->is_return)
		machine_call(machine, false);
	machine->slots[SLOT_IP] = watched;
	machine->stored_ip = value_load(watched);
	while ((event = unwind_explore(explorer)) != EVENT_DONE) {
		if (event == EVENT_RELOAD)
			return value_add(machine->regs[SP], explorer->insn.imm);
		if (event == EVENT_PROLOGUE)
			unwind_explore_abandon(explorer);
	}
	return VALUE_UNKNOWN;
}

static uint32_t popped(uint32_t value)
{
	return (value & 0xff) == (VALUE_MEMORY | SP) && value_offset(value) >= 0 ? value :
										   VALUE_UNKNOWN;
}

/* Goes on from the load of SP, in terms of the SP that it loads. */
static bool run_to_return(struct explorer *explorer, struct rule *rule)
{
	const struct machine *machine = &explorer->path.machine;
	struct conditions conditions = explorer->path.conditions;

	unwind_explore_from(explorer, explorer->code, explorer->path.pc, 0, MAX_STEPS_TO_RETURN);
	explorer->path.conditions = conditions;
	if (unwind_explore(explorer) != EVENT_JUMP)
		return false;
	rule->pc = popped(machine->regs[PC]);
	rule->r7 = popped(machine->regs[R7]);
	rule->r11 = popped(machine->regs[R11]);
	return rule->pc && rule->pc == value_load(value_add(machine->regs[SP], -4u));
}

bool unwind_rule_from_saved_sp(const struct site *site, struct rule *rule)
{
	uint32_t slot = run_to_reload(site, VALUE_UNKNOWN);

	if (!(slot & VALUE_REGISTER) || run_to_reload(site, slot) != slot)
		return false;
	rule->sp = unwind_machine_load(&site->explorer->path.machine, slot);
	return rule->sp & (VALUE_REGISTER | VALUE_MEMORY) && run_to_return(site->explorer, rule);
}
