/* SPDX-License-Identifier: MIT */
/* Runs instructions on symbolic values, to learn where they leave SP and the return address. */
#ifndef UNWIND_MACHINE_H
#define UNWIND_MACHINE_H

#include "lib/unwind/decode/insn.h"

/* The only stores worth remembering: of the starting LR, r7 and r11, and of a copy of SP. */
enum {
	SLOT_LR,
	SLOT_R7,
	SLOT_R11,
	SLOT_IP,
	NR_SLOTS
};

struct machine {
	uint32_t regs[16]; /* values; regs[PC] is where the last jump went */
	uint32_t slots[NR_SLOTS]; /* the addresses stored to, as values */
	uint32_t stored_ip;
	uint16_t popped; /* the registers of the last pop */
	bool rebased; /* SP has been set from another register, so it may vary by path */
	uint32_t compared; /* 1 + the constant of the last comparison, which bounds a switch */
};

void unwind_machine_reset(struct machine *machine);
void unwind_machine_clobber(struct machine *machine, uint32_t regs);

uint32_t unwind_machine_load(const struct machine *machine, uint32_t address);

/* Any instruction below OP_IT. */
void unwind_machine_run(struct machine *machine, const struct unwind_range *code,
			const struct insn *insn);

static inline ALWAYS_INLINE void machine_call(struct machine *machine, bool keeps_r3)
{
	machine->regs[0] = VALUE_UNKNOWN;
	machine->regs[1] = VALUE_UNKNOWN;
	machine->regs[2] = VALUE_UNKNOWN;
	if (!keeps_r3)
		machine->regs[3] = VALUE_UNKNOWN;
	machine->regs[IP] = VALUE_UNKNOWN;
	machine->regs[LR] = VALUE_DEAD;
}

/* Whether an address, or the place a value was loaded from, is below another address. */
static inline bool value_is_below(uint32_t value, uint32_t sp)
{
	return value & (VALUE_MEMORY | VALUE_REGISTER) && sp & VALUE_REGISTER &&
	       value_base(value) == value_base(sp) && value_offset(value) < value_offset(sp);
}

static inline bool machine_released(const struct machine *machine, uint32_t value)
{
	return value_is_below(value, machine->regs[SP]);
}

static inline bool machine_has_saved(const struct machine *machine, uint32_t slot)
{
	return machine->slots[slot] && !machine_released(machine, machine->slots[slot]);
}

static inline ALWAYS_INLINE bool insn_is_push(const struct insn *insn)
{
	return insn->op == OP_STORE && insn->rn == SP && (int32_t)insn->step < 0;
}

static inline bool insn_reloads_sp(const struct insn *insn)
{
	return insn->op == OP_LOAD && insn->rn == SP && insn->regs == REG(SP);
}

static inline bool insn_moves_sp(const struct insn *insn)
{
	if (insn->op == OP_LOAD || insn->op == OP_STORE)
		return (insn->rn == SP && insn->step) || insn_reloads_sp(insn);
	return insn->regs & REG(SP);
}

#endif
