/* SPDX-License-Identifier: MIT */
/* Applies a rule and checks the result. Each walk brings its own way to read registers and stack. */
#ifndef UNWIND_APPLY_H
#define UNWIND_APPLY_H

#include "lib/unwind/plain/rule.h"

/* Not a stop reason: there is another frame. */
#define GO_ON UNWIND_NR_STOPS

/* arch/arm/kernel/signal.c */
#define UCONTEXT_R0 32
#define OLD_FRAME_MAGIC 0x5ac3c35a

#define CPSR_MODE 0x1f
#define CPSR_USER 0x10

#define MAX_DISTANCE_FROM_CALL 32

typedef bool register_reader(const void *walk, uint32_t reg, uint32_t *word);
typedef enum unwind_stop word_reader(const void *walk, uint32_t which, uint32_t *word);

static inline ALWAYS_INLINE enum unwind_stop evaluate_with(register_reader *read_register,
							   word_reader *read_stack,
							   const void *walk, uint32_t value,
							   uint32_t *word)
{
	uint32_t base;

	*word = 0;
	if (!(value & (VALUE_REGISTER | VALUE_MEMORY)) ||
	    !read_register(walk, value_base(value), &base))
		return UNWIND_NO_REGISTER;
	if (value & VALUE_MEMORY)
		return read_stack(walk, base + (uint32_t)value_offset(value), word);
	*word = base + (uint32_t)value_offset(value);
	return GO_ON;
}

/* For a frame at sp, whose caller's SP has been evaluated. */
static inline ALWAYS_INLINE enum unwind_stop finish_step(word_reader *evaluate, const void *walk,
							 const struct rule *rule, uint32_t sp,
							 bool in_call, struct unwind_caller *caller)
{
	/* In a call, a return address on the stack means a frame, so each such step makes progress. */
	if (caller->sp & 3 || caller->sp < sp + (rule->pc & VALUE_MEMORY && in_call ? 4 : 0))
		return UNWIND_BAD_FRAME;
	evaluate(walk, rule->r7, &caller->r7);
	evaluate(walk, rule->r11, &caller->r11);
	return evaluate(walk, rule->pc, &caller->pc);
}

/* The registers that a signal interrupted, for a trampoline at sp. */
static inline ALWAYS_INLINE enum unwind_stop read_signal_frame(word_reader *read_stack,
							       const void *walk,
							       const struct rule *rule, uint32_t sp,
							       struct unwind_regs *regs)
{
	uint32_t context = sp + (uint32_t)value_offset(rule->sp), flags = 0, reg;

	if (rule->sp == VALUE_UNKNOWN) {
		read_stack(walk, context, &flags);
		context += flags == OLD_FRAME_MAGIC ? 0 : SIGINFO_SIZE;
	}
	for (reg = 0; reg <= UNWIND_CPSR; reg++) {
		enum unwind_stop stop =
			read_stack(walk, context + UCONTEXT_R0 + 4 * reg, &regs->r[reg]);

		if (stop != GO_ON)
			return stop;
	}
	if ((regs->r[UNWIND_CPSR] & CPSR_MODE) != CPSR_USER)
		return UNWIND_BAD_FRAME;
	regs->known = UNWIND_KNOWN_R0_R15 | UNWIND_KNOWN(UNWIND_CPSR);
	return GO_ON;
}

/* The PC with its Thumb bit. */
static inline uint32_t exact_address(const struct unwind_regs *regs)
{
	return (regs->r[PC] & ~THUMB) | (regs->r[UNWIND_CPSR] & CPSR_THUMB ? THUMB : 0);
}

/* The rule returns to LR, which a call just before the PC may have set. Only the code can tell. */
static inline bool may_have_just_called(const struct rule *rule, uint32_t pc, uint32_t lr)
{
	return pc - (lr & ~THUMB) < MAX_DISTANCE_FROM_CALL && rule->kind == RULE_STEP &&
	       rule->pc == value_of(LR);
}

#endif
