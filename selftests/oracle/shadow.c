// SPDX-License-Identifier: GPL-2.0
#include <capstone/capstone.h>
#include <err.h>

#include "qemu.h"
#include "shadow.h"

enum {
	SP = 13,
	LR = 14,
	PC = 15
};
enum {
	ARM_SIGRETURN = 119,
	ARM_RT_SIGRETURN = 173,
	ARM_RT_SIGACTION = 174
};

#define ARM_SA_SIGINFO 4
#define NR_SIGNALS 65
#define MIN_SIGNAL_FRAME 512
#define MAX_HANDLER_STACK (256 << 10)

static struct {
	uint32_t handler, flags, restorer;
} actions[NR_SIGNALS];

static const cs_insn *disassemble(uint32_t pc, uint32_t size, bool thumb)
{
	static csh handles[2];
	static cs_insn *insn;
	const uint8_t *bytes = guest_memory(pc);
	uint64_t address = pc;
	size_t left = size;

	if (!insn) {
		if (cs_open(CS_ARCH_ARM, CS_MODE_ARM, &handles[0]) ||
		    cs_open(CS_ARCH_ARM, CS_MODE_THUMB, &handles[1]))
			errx(1, "oracle: Capstone has no ARM support");
		insn = cs_malloc(handles[0]);
	}
	return cs_disasm_iter(handles[thumb], &bytes, &left, &address, insn) ? insn : NULL;
}

enum shadow_kind shadow_classify(uint32_t pc, uint32_t size, bool thumb)
{
	const cs_insn *insn = disassemble(pc, size, thumb);

	if (insn && (insn->id == ARM_INS_BL || insn->id == ARM_INS_BLX))
		return SHADOW_CALL;
	/* mov lr, pc; then any jump */
	if (!thumb && pc & 0xfff && (guest_word(pc - 4) & 0x0fffffff) == 0x01a0e00f)
		return SHADOW_CALL;
	return insn && insn->id == ARM_INS_B ? SHADOW_BRANCH : SHADOW_OTHER;
}

static void push(struct shadow *shadow, uint32_t address, uint32_t sp, bool interrupted)
{
	uint64_t outer = shadow->depth ? shadow->frames[shadow->depth - 1].hash : 0;

	if (shadow->depth == SHADOW_MAX_DEPTH)
		errx(1, "oracle: the stack is deeper than %d frames", SHADOW_MAX_DEPTH);
	shadow->frames[shadow->depth++] =
		(struct shadow_frame){ address, sp, interrupted,
				       (outer + address + 1) * 0x9e3779b97f4a7c15u ^ outer >> 29 };
}

/* A handler may run on another stack, so its trampoline's SP says when it has been left. */
static bool is_abandoned(const struct shadow *shadow, uint32_t sp, uint32_t slack)
{
	const struct shadow_frame *top = &shadow->frames[shadow->depth - 1];

	return !top->interrupted && (sp + slack > top->sp || top->sp - sp > 64 * MAX_HANDLER_STACK);
}

static void drop_abandoned(struct shadow *shadow, uint32_t sp, uint32_t slack)
{
	while (shadow->depth && is_abandoned(shadow, sp, slack)) {
		shadow->depth--;
		if (shadow->depth && shadow->frames[shadow->depth - 1].interrupted)
			shadow->depth--;
		shadow->in_long_jump = true;
	}
}

static void arrive(struct shadow *shadow, uint32_t pc, uint32_t sp, uint32_t lr)
{
	const struct shadow_frame *top = &shadow->frames[shadow->depth ? shadow->depth - 1 : 0];

	if (pc == shadow->sequel || (shadow->in_long_jump && shadow->last_kind == SHADOW_BRANCH)) {
		drop_abandoned(shadow, sp, 0);
	} else if (shadow->last_kind == SHADOW_CALL && (lr & ~1u) == shadow->sequel) {
		push(shadow, shadow->sequel, sp, false);
	} else if (shadow->depth && pc == top->address && sp == top->sp && !shadow->in_long_jump) {
		shadow->depth--;
	} else {
		drop_abandoned(shadow, sp, 0);
		/* longjmp and exceptions land in a function whose own call is over too. */
		if (shadow->in_long_jump)
			drop_abandoned(shadow, sp, 1);
		shadow->in_long_jump = false;
	}
}

/* The address of the interrupted r0, if a signal has just been delivered. */
static uint32_t signal_context(const struct shadow *shadow, const uint32_t *regs, uint32_t pc)
{
	uint32_t signal = regs[0];

	if (signal >= NR_SIGNALS || (actions[signal].handler & ~1u) != pc ||
	    actions[signal].restorer != regs[LR] || shadow->last_sp - regs[SP] < MIN_SIGNAL_FRAME)
		return 0;
	return (actions[signal].flags & ARM_SA_SIGINFO ? regs[2] : regs[SP]) + 8 * 4;
}

void shadow_step(struct shadow *shadow, const uint32_t *regs, uint32_t pc, uint32_t size,
		 enum shadow_kind kind)
{
	uint32_t context = pc == shadow->sequel ? 0 : signal_context(shadow, regs, pc);

	if (context) {
		const uint32_t *saved = guest_memory(context);

		arrive(shadow, saved[PC], saved[SP], saved[LR]);
		push(shadow, saved[PC], saved[SP], true);
		push(shadow, regs[LR] & ~1u, regs[SP], false);
	} else {
		arrive(shadow, pc, regs[SP], regs[LR]);
	}
	shadow->sequel = pc + size;
	shadow->last_kind = kind;
	shadow->last_sp = regs[SP];
}

void shadow_system_call(struct shadow *shadow, int64_t number, uint32_t first, uint32_t second)
{
	if (number == ARM_RT_SIGACTION && second && first < NR_SIGNALS) {
		actions[first].handler = guest_word(second);
		actions[first].flags = guest_word(second + 4);
		actions[first].restorer = guest_word(second + 8);
	} else if ((number == ARM_SIGRETURN || number == ARM_RT_SIGRETURN) && shadow->depth) {
		const struct shadow_frame *resumed = &shadow->frames[--shadow->depth];

		shadow->sequel = resumed->address;
		shadow->last_sp = resumed->sp;
	}
}
