// SPDX-License-Identifier: GPL-2.0
#include "qemu.h"
#include "shadow.h"

enum {
	ARM_SIGACTION = 67,
	ARM_SIGRETURN = 119,
	ARM_RT_SIGRETURN = 173,
	ARM_RT_SIGACTION = 174
};

#define ARM_SA_SIGINFO 4
#define NR_SIGNALS 65
#define MIN_SIGNAL_FRAME 512
#define MAX_HELPER_FRAME 8
/* Two stacks are never this close, so a smaller move by way of a register stays on one. */
#define MIN_STACK_DISTANCE 512

static struct {
	uint32_t handler, flags;
} actions[NR_SIGNALS];

static const struct shadow_frame *top_frame(const struct shadow *shadow)
{
	return shadow->stack.depth ? &shadow->stack.frames[shadow->stack.depth - 1] : NULL;
}

static bool leaves_frames(const struct shadow *shadow, uint32_t sp)
{
	const struct shadow_frame *top = top_frame(shadow);
	uint16_t sources = shadow->last.sources;

	if (sp >= shadow->last_sp && sp <= (top ? top->sp : shadow->stack.base))
		return false;
	if (sp > shadow->last_sp && top)
		return true;
	if (!shadow->last.assigns_sp || sources & shadow->copies_of_sp)
		return false;
	return !sources || sp - shadow->last_sp + MIN_STACK_DISTANCE > 2 * MIN_STACK_DISTANCE;
}

static void start_stack(struct shadow *shadow, uint32_t sp, uint32_t planted)
{
	shadow->stack.depth = 0;
	shadow->stack.base = sp;
	shadow->stack.planted = planted;
}

/* SP has left the frames, and now the PC does: longjmp, a throw, or a switch of coroutines. */
static void land(struct shadow *shadow, const uint32_t *regs, uint32_t pc, bool by_call)
{
	uint32_t left_sp = shadow->left_sp, sp = regs[SP];

	shadow->left_sp = 0;
	shadow->nr_long_jumps++;
	if (!by_call && stack_land(&shadow->stack, left_sp, pc, sp)) {
		shadow->landing_depth = shadow->stack.depth;
		return;
	}
	shadow->landing_depth = 0;
	stack_park(&shadow->stack, left_sp, shadow->r10);
	shadow->r10 = regs[10];
	if (by_call || !stack_resume(&shadow->stack, pc, sp, regs[10]))
		start_stack(shadow, sp, by_call ? 0 : regs[LR] & ~1u);
}

static void arrive(struct shadow *shadow, const uint32_t *regs, uint32_t pc)
{
	bool called = shadow->last.flow == FLOW_CALL && (regs[LR] & ~1u) == shadow->sequel;
	const struct shadow_frame *top = top_frame(shadow);
	uint32_t sp = regs[SP];

	if (!shadow->left_sp && sp != shadow->last_sp && leaves_frames(shadow, sp))
		shadow->left_sp = shadow->last_sp;
	else if (sp == shadow->left_sp)
		shadow->left_sp = 0;
	/* A helper for a switch statement chooses where its caller goes on. */
	if (top && shadow->last.results == 1 << LR && shadow->last.sources & 1 << LR &&
	    (shadow->last_lr & ~1u) == top->address && top->sp - sp <= MAX_HELPER_FRAME) {
		shadow->stack.depth--;
		stack_push(&shadow->stack, regs[LR] & ~1u, top->sp);
	}
	/* A function that does not return may be called by the instruction just before it. */
	if ((pc == shadow->sequel && !(called && (shadow->last_lr & ~1u) != pc)) ||
	    shadow->last.flow == FLOW_BRANCH)
		return;
	/* Android's longjmp makes one more call after it has set SP. */
	if (shadow->left_sp && called && sp >= shadow->left_sp && sp <= shadow->stack.base)
		return;
	if (shadow->left_sp)
		land(shadow, regs, pc, called);
	else if (!called && top && sp == top->sp &&
		 (pc == top->address || shadow->last.flow == FLOW_TO_LR))
		shadow->stack.depth--;
	else if (!top && pc == shadow->stack.planted)
		shadow->stack.planted = 0;
	if (called) {
		/* Go changes r10 in a helper, which it calls with no frame of its own. */
		if (!top_frame(shadow) || top_frame(shadow)->sp != sp)
			shadow->r10 = regs[10];
		stack_push(&shadow->stack, shadow->sequel, sp);
		shadow->copies_of_sp &= ~0xf;
	}
}

/* The interrupted r0-r15, if a signal has just been delivered. */
static const uint32_t *signal_context(const struct shadow *shadow, const uint32_t *regs,
				      uint32_t pc)
{
	uint32_t signal = regs[0];

	if (signal >= NR_SIGNALS || (actions[signal].handler & ~1u) != pc || !pc ||
	    (!shadow->resumes && shadow->last_sp - regs[SP] < MIN_SIGNAL_FRAME))
		return NULL;
	return guest_memory((actions[signal].flags & ARM_SA_SIGINFO ? regs[2] : regs[SP]) + 8 * 4);
}

/* Go's handler may have made the thread call a function from where it was interrupted. */
static void resume(struct shadow *shadow, const uint32_t *regs, uint32_t pc)
{
	const struct shadow_frame *frame = &shadow->stack.frames[--shadow->stack.depth];

	shadow->resumes = false;
	shadow->left_sp = frame->left_sp;
	if (pc != frame->address && regs[SP] == frame->sp - 4)
		stack_push(&shadow->stack, regs[LR] & ~1u, frame->sp);
}

void shadow_step(struct shadow *shadow, const uint32_t *regs, uint32_t pc, uint32_t size,
		 const struct effects *effects)
{
	const uint32_t *saved = pc == shadow->sequel ? NULL : signal_context(shadow, regs, pc);
	struct call_stack *stack = &shadow->stack;

	if (!shadow->sequel)
		start_stack(shadow, regs[SP], 0);
	else if (shadow->resumes)
		resume(shadow, saved ?: regs, saved ? saved[PC] : pc);
	else
		arrive(shadow, saved ?: regs, saved ? saved[PC] : pc);
	if (saved) {
		stack_push(stack, saved[PC], saved[SP]);
		stack->frames[stack->depth - 1].interrupted = saved;
		stack->frames[stack->depth - 1].left_sp = shadow->left_sp;
		shadow->left_sp = 0;
		shadow->trampoline = regs[LR] & ~1u;
		stack_push(stack, shadow->trampoline, regs[SP]);
	}
	if (shadow->last.sources & (shadow->copies_of_sp | 1 << SP))
		shadow->copies_of_sp |= shadow->last.results;
	else
		shadow->copies_of_sp &= ~shadow->last.results;
	shadow->sequel = pc + size;
	shadow->last = *effects;
	shadow->last_sp = regs[SP];
	shadow->last_lr = regs[LR];
}

void shadow_system_call(struct shadow *shadow, int64_t number, uint32_t first, uint32_t second)
{
	if ((number == ARM_RT_SIGACTION || number == ARM_SIGACTION) && second &&
	    first < NR_SIGNALS) {
		actions[first].handler = guest_word(second);
		actions[first].flags = guest_word(second + (number == ARM_SIGACTION ? 8 : 4));
	} else if ((number == ARM_SIGRETURN || number == ARM_RT_SIGRETURN) && shadow->stack.depth) {
		shadow->resumes = true;
	}
}

bool shadow_is_known(const struct shadow *shadow)
{
	for (uint32_t i = 0; shadow->trampoline && i < shadow->stack.depth; i++) {
		const struct shadow_frame *frame = &shadow->stack.frames[i];
		const uint32_t *saved = frame->interrupted;

		if (saved &&
		    (frame->left_sp || saved[PC] != frame->address || saved[SP] != frame->sp))
			return false;
	}
	return !shadow->left_sp;
}
