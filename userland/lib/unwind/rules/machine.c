// SPDX-License-Identifier: MIT
#include "lib/unwind/rules/machine.h"

void unwind_machine_reset(struct machine *machine)
{
#pragma GCC unroll 15
	for (uint32_t reg = 0; reg < PC; reg++)
		machine->regs[reg] = value_of(reg);
	machine->regs[PC] = VALUE_UNKNOWN;
	machine->slots[SLOT_LR] = VALUE_UNKNOWN;
	machine->slots[SLOT_R7] = VALUE_UNKNOWN;
	machine->slots[SLOT_R11] = VALUE_UNKNOWN;
	machine->slots[SLOT_IP] = VALUE_UNKNOWN;
	machine->popped = 0;
	machine->rebased = false;
	machine->compared = 0;
}

void unwind_machine_clobber(struct machine *machine, uint32_t regs)
{
	for (; regs; regs &= regs - 1)
		machine->regs[lowest_bit(regs)] = VALUE_UNKNOWN;
}

uint32_t unwind_machine_load(const struct machine *machine, uint32_t address)
{
	if (!(address & VALUE_REGISTER))
		return VALUE_UNKNOWN;
	if (address == machine->slots[SLOT_LR])
		return value_of(LR);
	if (address == machine->slots[SLOT_R7])
		return value_of(R7);
	if (address == machine->slots[SLOT_R11])
		return value_of(R11);
	if (address == machine->slots[SLOT_IP])
		return machine->stored_ip;
	return value_load(address);
}

/* The first copy is the one that an epilogue reloads. */
static void remember(struct machine *machine, uint32_t slot, uint32_t address)
{
	if (!machine_has_saved(machine, slot))
		machine->slots[slot] = address;
}

static void store_word(struct machine *machine, uint32_t address, uint32_t value)
{
	if (value == value_of(LR))
		remember(machine, SLOT_LR, address);
	else if (value == value_of(R7))
		remember(machine, SLOT_R7, address);
	else if (value == value_of(R11))
		remember(machine, SLOT_R11, address);
}

static void load(struct machine *machine, const struct insn *insn)
{
	uint32_t base = machine->regs[insn->rn], stride = insn->descending ? -4u : 4;
	uint32_t offset = insn->imm + (insn->descending ? 4 : 0);

	if (insn->step) {
		machine->regs[insn->rn] = value_add(base, insn->step);
		if (insn->rn == SP)
			machine->popped = (uint16_t)insn->regs;
	}
	for (uint32_t regs = insn->regs; regs; regs &= regs - 1, offset += stride)
		machine->regs[lowest_bit(regs)] =
			unwind_machine_load(machine, value_add(base, offset));
}

static void store(struct machine *machine, const struct insn *insn)
{
	uint32_t base = machine->regs[insn->rn], stride = insn->descending ? -4u : 4;
	uint32_t offset = insn->imm + (insn->descending ? 4 : 0);

	for (uint32_t regs = insn->rn == SP ? insn->regs : 0; regs; regs &= regs - 1) {
		uint32_t reg = lowest_bit(regs), address = value_add(base, offset);

		if (reg == IP && insn->regs & REG(PC))
			machine->slots[SLOT_IP] = address;
		if (address == machine->slots[SLOT_IP])
			machine->stored_ip = machine->regs[reg];
		store_word(machine, address, machine->regs[reg]);
		offset += stride;
	}
	if (insn->step)
		machine->regs[insn->rn] = value_add(base, insn->step);
}

static uint32_t add_values(uint32_t left, uint32_t right, bool subtract)
{
	uint32_t number = (uint32_t)value_offset(right);

	if (right & VALUE_CONSTANT)
		return value_add(left, subtract ? -number : number);
	if (left & VALUE_CONSTANT && !subtract)
		return value_add(right, (uint32_t)value_offset(left));
	return VALUE_UNKNOWN;
}

/* Large frames have their size in a register, built in one of these ways. */
static uint32_t build_constant(const struct unwind_range *code, const struct insn *insn,
			       uint32_t source)
{
	uint32_t number = (uint32_t)value_offset(source);

	if (insn->op == OP_LITERAL)
		return value_constant(word_at(code, insn->imm));
	if (!(source & VALUE_CONSTANT))
		return VALUE_UNKNOWN;
	if (insn->op == OP_MOVT)
		return value_constant(insn->imm << 16 | (number & 0xffff));
	return value_constant(number << insn->imm);
}

void unwind_machine_run(struct machine *machine, const struct unwind_range *code,
			const struct insn *insn)
{
	uint32_t *regs = machine->regs;

	switch (insn->op) {
	case OP_ADD:
		machine->rebased |= insn->rd == SP && insn->rn != SP;
		regs[insn->rd] = insn->imm ? value_add(regs[insn->rn], insn->imm) : regs[insn->rn];
		break;
	case OP_ADD_REG:
	case OP_SUB_REG:
		regs[insn->rd] = add_values(regs[insn->rn], regs[insn->rm], insn->op == OP_SUB_REG);
		break;
	case OP_CONSTANT:
		regs[insn->rd] = value_constant(insn->imm);
		break;
	case OP_SHIFT:
	case OP_MOVT:
	case OP_LITERAL:
		regs[insn->rd] = build_constant(code, insn, regs[insn->rn]);
		break;
	case OP_COMPARE:
		machine->compared = insn->imm + 1;
		break;
	case OP_LOAD:
		load(machine, insn);
		break;
	case OP_STORE:
		store(machine, insn);
		break;
	case OP_SVC:
		regs[0] = VALUE_UNKNOWN;
		break;
	default:
		unwind_machine_clobber(machine, insn->regs);
	}
}
