// SPDX-License-Identifier: GPL-2.0
#include "report/names.h"
#include "report/stacks.h"

struct table all_frames, all_stacks;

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

struct stack *stack_push(struct stack *caller, const struct frame *frame)
{
	struct stack *stack = caller ? caller->last_callee : NULL;

	/* Successive samples share most of their frames, so few get past this. */
	if (stack && stack->frame == frame)
		return stack;

	stack = table_get(&all_stacks, stack_id(caller), frame->id, sizeof(*stack));
	if (!stack->frame) {
		stack->caller = caller;
		stack->frame = frame;
		stack->id = all_stacks.count;
		stack->depth = caller ? caller->depth + 1 : 1;
	}
	if (caller)
		caller->last_callee = stack;
	return stack;
}

size_t stack_frames(const struct stack *stack, const struct frame *const **frames)
{
	static const struct frame *list[MAX_DEPTH];

	for (const struct stack *at = stack; at; at = at->caller)
		list[at->depth - 1] = at->frame;
	*frames = list;
	return stack ? stack->depth : 0;
}
