// SPDX-License-Identifier: GPL-2.0
#include "lib/heap/names.h"
#include "symbols/stacks.h"

/* There can be millions of stacks, so they are allocated this many at a time. */
#define BLOCK_STACKS 4096
/* No pointer has this bit, so the keys of places and of functions differ. */
#define KEY_OF_PLACE (1ULL << 63)

struct branch {
	struct key key;
	uint32_t callee;
};

static struct stack **blocks;
static size_t nr_blocks;
struct table all_frames;
size_t nr_stacks;

const struct frame *frame_get(const char *name, const char *library, enum frame_kind kind)
{
	uint64_t origin = (uint64_t)(uintptr_t)library * NR_FRAME_KINDS + kind;
	struct frame *frame = table_get(&all_frames, (uintptr_t)name, origin, sizeof(*frame));

	if (!frame->name)
		*frame = (struct frame){ frame->key,	  name, library, kind, all_frames.count - 1,
					 .function = name };
	return frame;
}

const struct frame *frame_at_line(const struct frame *function, const char *file, uint32_t line)
{
	struct frame *frame = table_get(&all_frames, KEY_OF_PLACE | (uintptr_t)file,
					(uint64_t)function->id << 32 | line, sizeof(*frame));

	if (!frame->name)
		*frame = (struct frame){
			.key = frame->key,
			.name = file ? name_printf("%s %s:%u", function->name, lbasename(file),
						   line) :
				       function->name,
			.library = function->library,
			.kind = function->kind,
			.id = all_frames.count - 1,
			.function = function->name,
			.file = file,
			.position = line,
		};
	return frame;
}

const struct frame *frame_at_address(const struct frame *function, uint32_t address)
{
	return frame_at_line(function, NULL, address);
}

const struct frame *frame_tag(const char *text)
{
	return frame_get(name_printf("[%s]", text), name_of(""), FRAME_TAG);
}

struct stack *stack_with_id(uint32_t id)
{
	return &blocks[id / BLOCK_STACKS][id % BLOCK_STACKS];
}

/* Most stacks have one callee at most, so only the others need a table. */
static uint32_t *callee_id(struct stack *caller, const struct frame *frame)
{
	static struct table branches;
	struct branch *branch;

	if (caller &&
	    (!caller->first_callee || stack_with_id(caller->first_callee)->frame == frame))
		return &caller->first_callee;
	branch = table_get(&branches, stack_id(caller), frame->id, sizeof(*branch));
	return &branch->callee;
}

struct stack *stack_push(struct stack *caller, const struct frame *frame)
{
	uint32_t *id = callee_id(caller, frame);

	if (!*id) {
		*id = ++nr_stacks;
		if (*id / BLOCK_STACKS == nr_blocks)
			*APPEND(blocks, nr_blocks) = xmalloc(BLOCK_STACKS * sizeof(struct stack));
		*stack_with_id(*id) = (struct stack){ caller, frame, *id, 0 };
	}
	return stack_with_id(*id);
}

size_t stack_frames(const struct stack *stack, const struct frame *const **frames)
{
	static const struct frame *list[MAX_DEPTH];
	size_t depth = 0;

	for (; stack; stack = stack->caller)
		list[MAX_DEPTH - ++depth] = stack->frame;
	*frames = list + MAX_DEPTH - depth;
	return depth;
}
