// SPDX-License-Identifier: GPL-2.0
#include <capstone/capstone.h>
#include <err.h>
#include <string.h>

#include "classify.h"
#include "qemu.h"

static const cs_insn *disassemble(uint32_t pc, uint32_t size, bool thumb)
{
	static csh handles[2];
	static cs_insn *insn;
	const uint8_t *bytes = guest_memory(pc);
	uint64_t address = pc;
	size_t left = size;

	for (int i = 0; !insn && i < 2; i++)
		if (cs_open(CS_ARCH_ARM, i ? CS_MODE_THUMB : CS_MODE_ARM, &handles[i]) ||
		    cs_option(handles[i], CS_OPT_DETAIL, CS_OPT_ON))
			errx(1, "oracle: Capstone has no ARM support");
	insn = insn ?: cs_malloc(handles[0]);
	return cs_disasm_iter(handles[thumb], &bytes, &left, &address, insn) ? insn : NULL;
}

static uint16_t register_bit(const cs_arm_op *operand)
{
	if (operand->type != ARM_OP_REG)
		return 0;
	if (operand->reg >= ARM_REG_R0 && operand->reg <= ARM_REG_R12)
		return 1 << (operand->reg - ARM_REG_R0);
	return operand->reg == ARM_REG_SP ? 1 << SP : operand->reg == ARM_REG_LR ? 1 << LR : 0;
}

static bool is_named(const cs_insn *insn, const char *prefix)
{
	return !strncmp(insn->mnemonic, prefix, strlen(prefix));
}

/* Only loads, moves and sums can carry a copy of SP, or replace it, in a way that matters. */
static void find_data_flow(const cs_insn *insn, struct effects *effects)
{
	const cs_arm *arm = &insn->detail->arm;
	uint16_t first = register_bit(&arm->operands[0]), others = 0;

	for (int i = 1; i < arm->op_count; i++)
		others |= register_bit(&arm->operands[i]);
	if (is_named(insn, "ldm")) {
		effects->results = others;
	} else if (is_named(insn, "ldr") || is_named(insn, "pop")) {
		effects->results = first | others;
	} else if (is_named(insn, "mov")) {
		effects->results = first;
		effects->sources = others;
	} else if (is_named(insn, "add") || is_named(insn, "sub") || is_named(insn, "rsb") ||
		   is_named(insn, "and") || is_named(insn, "bic") || is_named(insn, "ls")) {
		effects->results = first;
		effects->sources =
			others | (arm->op_count == 2 && !is_named(insn, "ls") ? first : 0);
	}
	effects->assigns_sp = effects->results & 1 << SP && !(effects->sources & 1 << SP);
}

struct effects classify(uint32_t pc, uint32_t size, bool thumb)
{
	const cs_insn *insn = disassemble(pc, size, thumb);
	struct effects effects = { .flow = FLOW_OTHER };

	if (!insn)
		return effects;
	find_data_flow(insn, &effects);
	if (insn->id == ARM_INS_B || insn->id == ARM_INS_CBZ || insn->id == ARM_INS_CBNZ)
		effects.flow = FLOW_BRANCH;
	if ((insn->id == ARM_INS_BX && !strcmp(insn->op_str, "lr")) ||
	    (insn->id == ARM_INS_MOV && !strcmp(insn->op_str, "pc, lr")))
		effects.flow = FLOW_TO_LR;
	if (insn->id == ARM_INS_BL || insn->id == ARM_INS_BLX)
		effects.flow = FLOW_CALL;
	/* mov lr, pc; then any jump */
	if (!thumb && pc & 0xfff && (guest_word(pc - 4) & 0x0fffffff) == 0x01a0e00f)
		effects.flow = FLOW_CALL;
	return effects;
}
