// SPDX-License-Identifier: GPL-2.0
/* Compares the decoders with Capstone on every narrow and many random wide instructions. */
#include <capstone/capstone.h>
#include <kselftest.h>
#include <string.h>

#include "fixture.h"
#include "lib/unwind/rules/explore.h"

#define AT 0x10000u
#define NR_RANDOM 300000

static uint32_t buffer[128];
static const struct unwind_range code = { buffer, AT, sizeof(buffer) };
static unsigned int nr_compared, nr_differences;

static uint32_t core_register(unsigned int id)
{
	if (id >= ARM_REG_R0 && id <= ARM_REG_R12)
		return REG(id - ARM_REG_R0);
	if (id == ARM_REG_SP || id == ARM_REG_LR)
		return REG(id == ARM_REG_SP ? SP : LR);
	return id == ARM_REG_PC ? REG(PC) : 0;
}

static uint32_t our_writes(const struct insn *insn)
{
	uint32_t regs = insn->op == OP_STORE ? 0 : insn->regs;

	if ((insn->op == OP_LOAD || insn->op == OP_STORE) && insn->step)
		regs |= REG(insn->rn);
	return regs;
}

static bool is_named(const cs_insn *theirs, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (!strncmp(theirs->mnemonic, *prefixes, strlen(*prefixes)))
			return true;
	return false;
}

#define NAMED(theirs, ...) is_named(theirs, (const char *const[]){ __VA_ARGS__, NULL })

/* From the syntax: Capstone 4 marks the access of many operands wrongly. */
static uint32_t their_writes(const cs_insn *theirs)
{
	const cs_arm *arm = &theirs->detail->arm;
	const char *after = strrchr(theirs->op_str, ']');
	bool writeback = strchr(theirs->op_str, '!') ||
			 (after && after[1] == ',' && NAMED(theirs, "ld", "st", "vld", "vst") &&
			  after[3] != '{');
	uint32_t regs = 0, first = 0, count = 1;

	if (NAMED(theirs, "pop", "ldm", "mrc", "mrrc"))
		count = 16, first = NAMED(theirs, "ldm");
	else if (NAMED(theirs, "ldrd", "ldrexd", "umull", "umlal", "umaal", "smull", "smlsld") ||
		 (NAMED(theirs, "smlal") && arm->op_count == 4) || NAMED(theirs, "vmov"))
		count = 2;
	else if (NAMED(theirs, "st", "push", "cm", "tst", "teq", "mcr", "vld", "vst", "fld",
		       "fst") &&
		 !NAMED(theirs, "strex"))
		count = 0;
	if (NAMED(theirs, "vmov") && !core_register(arm->operands[0].reg))
		count = 0;
	for (uint32_t i = 0; i < arm->op_count; i++) {
		const cs_arm_op *op = &arm->operands[i];

		if (op->type == ARM_OP_REG && ((i >= first && i < first + count) ||
					       (!i && writeback && !strchr(theirs->op_str, '['))))
			regs |= core_register(op->reg);
		else if (op->type == ARM_OP_MEM && writeback)
			regs |= core_register(op->mem.base);
	}
	return regs | (NAMED(theirs, "push", "pop", "vpush", "vpop") ? REG(SP) : 0);
}

static bool immediate_is(const cs_insn *theirs, uint32_t value)
{
	const cs_arm *arm = &theirs->detail->arm;
	const cs_arm_op *last = &arm->operands[arm->op_count - 1];

	/* "#1, #4" spells out an ARM rotation. */
	return last->type != ARM_OP_IMM || (arm->op_count > 1 && last[-1].type == ARM_OP_IMM) ||
	       (uint32_t)last->imm == value;
}

static bool offset_agrees(const struct insn *ours, const cs_insn *theirs)
{
	const cs_arm *arm = &theirs->detail->arm;
	const cs_arm_op *last = &arm->operands[arm->op_count - 1];
	uint32_t size = 4 * count_bits(ours->regs);

	if (theirs->id == ARM_INS_PUSH || theirs->id == ARM_INS_POP)
		return ours->step == (theirs->id == ARM_INS_POP ? size : -size);
	return last->type != ARM_OP_MEM || (uint32_t)last->mem.disp == ours->imm;
}

static bool agrees(const struct insn *ours, const cs_insn *theirs)
{
	bool calls = theirs->id == ARM_INS_BL || theirs->id == ARM_INS_BLX;
	bool branches =
		theirs->id == ARM_INS_B || theirs->id == ARM_INS_CBZ || theirs->id == ARM_INS_CBNZ;
	uint32_t writes = their_writes(theirs);

	if (ours->size != theirs->size || calls != (ours->op == OP_CALL))
		return false;
	if (calls || branches)
		return (calls || ours->op == OP_BRANCH) && immediate_is(theirs, ours->imm & ~THUMB);
	if (ours->op >= OP_SVC)
		return writes & REG(PC) || NAMED(theirs, "svc", "it", "bx", "tb");
	if (theirs->id == ARM_INS_ADD || theirs->id == ARM_INS_SUB)
		if (ours->op == OP_ADD &&
		    !immediate_is(theirs, theirs->id == ARM_INS_ADD ? ours->imm : -ours->imm))
			return false;
	if ((ours->op == OP_LOAD || ours->op == OP_STORE) && !offset_agrees(ours, theirs))
		return false;
	/* Writing back an offset of 0 changes nothing. */
	if ((ours->op == OP_LOAD || ours->op == OP_STORE) && !ours->step)
		return (writes | REG(ours->rn)) == (our_writes(ours) | REG(ours->rn));
	return writes == our_writes(ours);
}

/* What we refuse must be a trap, be privileged, or use SP or the PC unpredictably. */
static bool may_refuse(const cs_insn *theirs)
{
	return NAMED(theirs, "udf", "trap", "bkpt", "cps", "srs", "rfe", "smc", "hvc", "eret",
		     "bxj", "ldc2", "stc2", "mcrr2", "mrrc2") ||
	       strstr(theirs->op_str, "pc") || strstr(theirs->op_str, "sp") ||
	       strpbrk(theirs->op_str, "^!") || NAMED(theirs, "ldrd", "strd", "mrs", "msr") ||
	       !(buffer[0] & 0xffff);
}

/* Capstone ignores bits that must be zero. To us they show that this is data, or the other mode. */
static bool has_stray_bits(uint32_t word, uint32_t mode)
{
	if (mode == THUMB)
		return (word >> 8 == 0x47 && word & 7) || (word & 0xf000fe50) == 0xf000f810 ||
		       (word & 0x8000fe00) == 0x8000ea00 || (word & 0xf010ef10) == 0xf010ee10;
	return (word & 0x0f900000) == 0x01100000 && word & 0xf000;
}

static void compare(csh capstone, uint32_t mode)
{
	struct insn ours;
	cs_insn *theirs;

	if (has_stray_bits(buffer[0], mode) ||
	    !cs_disasm(capstone, (const uint8_t *)buffer, 4, AT, 1, &theirs))
		return;
	decode(&code, AT | mode, &ours);
	nr_compared++;
	if (!(ours.op == OP_INVALID ? may_refuse(theirs) : agrees(&ours, theirs)) &&
	    nr_differences++ < 40)
		ksft_print_msg("%08x %s %s: op %d, writes %x\n", buffer[0], theirs->mnemonic,
			       theirs->op_str, ours.op, our_writes(&ours));
	cs_free(theirs, 1);
}

/* Property: fast_forward passes only what leaves the frame alone, and forgets all that it writes. */
static void compare_fast_forward(csh capstone, uint32_t mode)
{
	struct path path = { .pc = AT | mode };
	uint32_t forgotten = 0;
	struct insn insn;

	(void)capstone;
	decode(&code, path.pc, &insn);
	unwind_machine_reset(&path.machine);
	unwind_fast_forward(&code, &path, path.pc + 2);
	if (path.pc == (AT | mode) || insn.op == OP_INVALID)
		return;
	for (uint32_t reg = 0; reg < PC; reg++)
		forgotten |= path.machine.regs[reg] == value_of(reg) ? 0 : REG(reg);
	nr_compared++;
	if ((insn.op >= OP_SVC || path.pc != (AT | mode) + insn.size ||
	     forgotten != our_writes(&insn)) &&
	    nr_differences++ < 40)
		ksft_print_msg("%08x is skipped wrongly\n", buffer[0]);
}

enum set {
	NARROW,
	WIDE,
	ARM
};

static void test(const char *name, enum set set, void (*check)(csh capstone, uint32_t mode))
{
	uint64_t seed = 1;
	csh capstone;

	nr_compared = nr_differences = 0;
	cs_open(CS_ARCH_ARM, set == ARM ? CS_MODE_ARM : CS_MODE_THUMB, &capstone);
	cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
	for (uint32_t i = 0; i < (set == NARROW ? 0xe800 : NR_RANDOM); i++) {
		buffer[0] = set == NARROW ? i : next_random(&seed) | (set == WIDE ? 0xe000 : 0);
		/* An IT would change how Capstone reads the instructions after it. */
		if (set == NARROW && i >> 8 == 0xbf)
			continue;
		if (set != WIDE || thumb_is_wide(buffer[0] & 0xffff))
			check(capstone, set == ARM ? 0 : THUMB);
	}
	cs_close(&capstone);
	ksft_test_result(nr_compared > 10000 && !nr_differences, "%s: %u of %u differ\n", name,
			 nr_differences, nr_compared);
}

int main(void)
{
	ksft_print_header();
	ksft_set_plan(5);
	test("narrow Thumb", NARROW, compare);
	test("wide Thumb", WIDE, compare);
	test("ARM", ARM, compare);
	test("fast-forwarding narrow Thumb", NARROW, compare_fast_forward);
	test("fast-forwarding wide Thumb", WIDE, compare_fast_forward);
	ksft_finished();
}
