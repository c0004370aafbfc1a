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
	FRAME_INLINED, /* a user function, whose code is within that of the frame that calls it */
	FRAME_JAVA,
	NR_FRAME_KINDS
};

struct frame {
	struct key key;
	const char *name; /* as it is shown: "function", or "function file.c:12" */
	const char *library; /* its path, or "" */
	enum frame_kind kind;
	uint32_t id; /* from 0, in order of creation */
	const char *function; /* the name without the line */
	const char *file; /* the path of the source, or NULL */
	uint32_t position; /* with a file, the line. Else an instruction's address, or 0 */
};

/* The empty stack is NULL. */
struct stack {
	struct stack *caller;
	const struct frame *frame;
	uint32_t id; /* from 1, and above its caller's */
	uint32_t first_callee; /* its id, or 0 */
};

/* A record holds fewer frames than this, and inlined ones are added only up to it. */
#define MAX_FRAMES_IN_STACK 8192
/* No stack is deeper: the report adds a few tags. */
#define MAX_DEPTH (MAX_FRAMES_IN_STACK + 8)

/* Both strings are names. */
const struct frame *frame_get(const char *name, const char *library, enum frame_kind kind);
const struct frame *frame_tag(const char *text);

/* The same function, at one place in it. The file is a name. */
const struct frame *frame_at_line(const struct frame *function, const char *file, uint32_t line);
const struct frame *frame_at_address(const struct frame *function, uint32_t address);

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
