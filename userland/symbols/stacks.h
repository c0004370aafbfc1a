/* SPDX-License-Identifier: GPL-2.0 */
/* Every stack of the report, as one tree of functions. Equal stacks are the same pointer. */
#ifndef SYMBOLS_STACKS_H
#define SYMBOLS_STACKS_H

#include "lib/heap/table.h"

enum frame_kind {
	FRAME_USER,
	FRAME_KERNEL,
	FRAME_LABEL,
	FRAME_TAG, /* not a function: [incomplete], a wait's reason, a field's value */
	NR_FRAME_KINDS
};

struct frame {
	struct key key;
	const char *name;
	const char *library; /* its path, or "" */
	enum frame_kind kind;
	uint32_t id; /* from 0, in order of creation */
};

/* The empty stack is NULL. */
struct stack {
	struct stack *caller;
	const struct frame *frame;
	uint32_t id; /* from 1, and above its caller's */
	uint32_t first_callee; /* its id, or 0 */
};

/* No stack is deeper: a record holds under 8,192 frames, and the report adds a few tags. */
#define MAX_DEPTH 8200

/* Both strings are names. */
const struct frame *frame_get(const char *name, const char *library, enum frame_kind kind);
const struct frame *frame_tag(const char *text);
struct stack *stack_push(struct stack *caller, const struct frame *frame);

/* The frames, outermost first, in an array that the next call reuses. */
size_t stack_frames(const struct stack *stack, const struct frame *const **frames);

static inline uint32_t stack_id(const struct stack *stack)
{
	return stack ? stack->id : 0;
}

/* From 1 to nr_stacks. */
struct stack *stack_with_id(uint32_t id);
extern size_t nr_stacks;

/* In the order of their ids. */
extern struct table all_frames;

#endif
