/* SPDX-License-Identifier: MIT */
/* The one rule type that tables and instruction analysis both give. */
#ifndef UNWIND_RULE_H
#define UNWIND_RULE_H

#include "lib/unwind/plain/words.h"

/* r7 is the frame pointer of Thumb code and r11 that of ARM code. */
enum {
	R7 = 7,
	R11 = 11,
	IP = 12,
	SP = 13,
	LR = 14,
	PC = 15
};

#define REG(n) (1u << (n))

/*
 * A value is a word in terms of the registers at some starting point. Bits 31-8 hold a signed
 * offset, bits 7-4 the kind and bits 3-0 a register, so adding to a value is one addition.
 */
enum value_kind {
	VALUE_UNKNOWN = 0x00,
	VALUE_DEAD = 0x10, /* LR after a call: no correct code returns to it or saves it */
	VALUE_MEMORY = 0x20, /* the word at register + offset */
	VALUE_REGISTER = 0x40, /* register + offset */
	VALUE_CONSTANT = 0x80, /* offset */
};

static inline ALWAYS_INLINE uint32_t value_kind(uint32_t value)
{
	return value & 0xf0;
}

static inline ALWAYS_INLINE uint32_t value_base(uint32_t value)
{
	return value & 0xf;
}

static inline ALWAYS_INLINE int32_t value_offset(uint32_t value)
{
	return (int32_t)value >> 8;
}

static inline ALWAYS_INLINE uint32_t value_of(uint32_t reg)
{
	return VALUE_REGISTER | reg;
}

static inline ALWAYS_INLINE uint32_t value_add(uint32_t value, uint32_t addend)
{
	uint32_t sum = (uint32_t)value_offset(value) + addend;

	if (!(value & (VALUE_REGISTER | VALUE_CONSTANT)) || sign_extend(sum, 24) != sum)
		return VALUE_UNKNOWN;
	return sum << 8 | (value & 0xff);
}

static inline ALWAYS_INLINE uint32_t value_constant(uint32_t number)
{
	return value_add(VALUE_CONSTANT, number);
}

static inline ALWAYS_INLINE uint32_t value_load(uint32_t address)
{
	return address & VALUE_REGISTER ? address ^ (VALUE_REGISTER | VALUE_MEMORY) : VALUE_UNKNOWN;
}

enum rule_kind {
	RULE_NONE, /* a real frame whose caller cannot be found */
	RULE_STEP, /* the values below are the caller's registers */
	RULE_SAVED_SP, /* sp is an earlier SP, and the rest are in terms of that; pc ends the frame */
	RULE_THROWING, /* likewise a step, through a block of registers that a throw may change */
	RULE_INJECTED, /* likewise, to a caller that may go on at any instruction */
	RULE_OUTERMOST,
	RULE_GROWING, /* the frame has no fixed size; pc is its prologue, in terms of the PC */
	RULE_LOST_RETURN, /* a step, but pc is the function's entry and the caller must be chosen */
	RULE_SIGNAL, /* a signal trampoline; sp is the address of the ucontext, if known */
	RULE_NOT_A_RETURN, /* no call precedes this address */
	RULE_PLANTED, /* nor this one, but coroutines are started with it in LR */
	RULE_EITHER_MODE, /* ask again as ARM and as Thumb */
	RULE_EITHER_WAY, /* ask again with condition sp true, and false; pc is the Thumb bit */
};

#define SIGINFO_SIZE 128 /* before the ucontext in a real-time signal's frame */

enum rule_flags {
	RULE_GUESSED = 1, /* no path through the code proves it */
	RULE_AFTER_CLONE = 2, /* outermost instead if r0 is 0: this is the new thread */
	RULE_MAY_BE_STALE = 4, /* this return address is still in LR when a new stack starts */
	RULE_BODY = 8, /* in terms of SP alone, so a path that comes here can stop */
};

struct rule {
	uint32_t sp, pc, r7, r11;
	uint8_t kind : 4;
	uint8_t flags : 4;
	/* If pc_depth is set: how far below the caller's SP each is saved; 0 means unchanged. */
	uint8_t pc_depth;
	uint8_t r7_depth, r11_depth;
};

/* The rule at the first instruction of any function. */
static inline void rule_set_frameless(struct rule *rule)
{
	rule->kind = RULE_STEP;
	rule->sp = value_of(SP);
	rule->pc = value_of(LR);
	rule->r7 = value_of(R7);
	rule->r11 = value_of(R11);
}

static inline bool rule_is_frameless(const struct rule *rule)
{
	return rule->kind == RULE_STEP && rule->sp == value_of(SP) && rule->pc == value_of(LR) &&
	       rule->r7 == value_of(R7) && rule->r11 == value_of(R11);
}

static inline bool rule_has_caller(const struct rule *rule)
{
	return rule->kind >= RULE_STEP && rule->kind < RULE_OUTERMOST;
}

/* The rule of a return address that cannot be taken for a caller without more proof. */
static inline bool rule_is_doubtful(const struct rule *rule)
{
	return rule->kind == RULE_NOT_A_RETURN || rule->kind == RULE_PLANTED ||
	       rule->flags & RULE_MAY_BE_STALE;
}

/* Whether the frame ends with r4-r12 and LR. Compilers do not save IP, but assembly may. */
static inline bool rule_saves_r4_to_lr(const struct rule *rule)
{
	return (rule->pc & 0xff) == (VALUE_MEMORY | SP) && rule->r11 == rule->pc - (8 << 8) &&
	       rule->r7 == rule->pc - (24 << 8);
}

static inline bool rule_equal(const struct rule *a, const struct rule *b)
{
	return a->kind == b->kind && a->sp == b->sp && a->pc == b->pc;
}

static inline bool rule_same_values(const struct rule *a, const struct rule *b)
{
	return a->sp == b->sp && a->pc == b->pc && a->r7 == b->r7 && a->r11 == b->r11;
}

static inline bool condition_holds(uint32_t cond, uint32_t cpsr)
{
	/* For each even condition, the values of NZCV that pass it. */
	static const uint16_t passes[8] = { 0xf0f0, 0xcccc, 0xff00, 0xaaaa,
					    0x0c0c, 0xaa55, 0x0a05, 0xffff };

	return ((passes[cond >> 1 & 7] >> (cpsr >> 28)) ^ cond) & 1;
}

#endif
