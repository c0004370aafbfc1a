// SPDX-License-Identifier: GPL-2.0
#include "lib/heap/names.h"
#include "symbols/stacks.h"

struct branch {
	struct key key;
	struct stack *stack;
};

struct table all_frames;
struct stack **all_stacks;
size_t nr_stacks;

const struct frame *frame_get(const char *name, const char *library, enum frame_kind kind)
{
	uint64_t origin = (uint64_t)(uintptr_t)library * NR_FRAME_KINDS + kind;
	struct frame *frame = table_get(&all_frames, (uintptr_t)name, origin, sizeof(*frame));

	if (!frame->name)
		*frame = (struct frame){ frame->key, name, library, kind, all_frames.count - 1 };
	return frame;
}

const struct frame *frame_tag(const char *text)
{
	return frame_get(name_printf("[%s]", text), name_of(""), FRAME_TAG);
}

/* Most stacks have one callee at most, so only the others need a table. */
static struct stack **callee_slot(struct stack *caller, const struct frame *frame)
{
	static struct table branches;
	struct branch *branch;

	if (caller && (!caller->first_callee || caller->first_callee->frame == frame))
		return &caller->first_callee;
	branch = table_get(&branches, stack_id(caller), frame->id, sizeof(*branch));
	return &branch->stack;
}

struct stack *stack_push(struct stack *caller, const struct frame *frame)
{
	struct stack **slot = callee_slot(caller, frame);

	if (!*slot) {
		*slot = xmalloc(sizeof(**slot));
		*APPEND(all_stacks, nr_stacks) = *slot;
		**slot = (struct stack){ caller, NULL, frame, nr_stacks,
					 caller ? caller->depth + 1 : 1 };
	}
	return *slot;
}

size_t stack_frames(const struct stack *stack, const struct frame *const **frames)
{
	static const struct frame *list[MAX_DEPTH];

	for (const struct stack *at = stack; at; at = at->caller)
		list[at->depth - 1] = at->frame;
	*frames = list;
	return stack ? stack->depth : 0;
}
