// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "stacks.h"

struct parked {
	LIST_ENTRY(parked) link;
	struct call_stack stack;
	uint32_t lowest_sp, r10;
	struct shadow_frame frames[];
};

/* Newest first, and shared, since a coroutine may resume in another thread. */
static LIST_HEAD(, parked) all_parked;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void stack_push(struct call_stack *stack, uint32_t address, uint32_t sp)
{
	uint64_t outer = stack->depth ? stack->frames[stack->depth - 1].hash : stack->planted;

	if (stack->depth == SHADOW_MAX_DEPTH)
		errx(1, "oracle: the stack is deeper than %d frames", SHADOW_MAX_DEPTH);
	stack->frames[stack->depth++] = (struct shadow_frame){
		.address = address,
		.sp = sp,
		.hash = (outer + address + 1) * 0x9e3779b97f4a7c15u ^ outer >> 29,
	};
}

bool stack_land(struct call_stack *stack, uint32_t lowest_sp, uint32_t pc, uint32_t sp)
{
	for (uint32_t depth = stack->depth; depth; depth--) {
		const struct shadow_frame *frame = &stack->frames[depth - 1];

		/* A handler may run on another stack, so nothing lies between it and its signal. */
		if (!frame->interrupted && sp >= lowest_sp && sp <= frame->sp) {
			/* A function that never returns may make calls with no frame of its own. */
			for (stack->depth = depth; stack->depth && frame->sp == sp; frame--) {
				stack->depth--;
				if (frame->address == pc)
					break;
			}
			return true;
		}
		lowest_sp = frame->sp;
	}
	if (sp < lowest_sp || sp > stack->base)
		return false;
	stack->depth = 0;
	return true;
}

static void drop(struct parked *parked)
{
	LIST_REMOVE(parked, link);
	free(parked);
}

void stack_park(const struct call_stack *stack, uint32_t lowest_sp, uint32_t r10)
{
	size_t size = stack->depth * sizeof(stack->frames[0]);
	struct parked *parked = malloc(sizeof(*parked) + size);

	if (!parked)
		err(1, "oracle");
	*parked = (struct parked){ .stack = *stack, .lowest_sp = lowest_sp, .r10 = r10 };
	parked->stack.frames = memcpy(parked->frames, stack->frames, size);
	pthread_mutex_lock(&lock);
	for (struct parked *old = LIST_FIRST(&all_parked), *next; old; old = next) {
		next = LIST_NEXT(old, link);
		if (old->stack.base == stack->base && old->r10 == r10)
			drop(old);
	}
	LIST_INSERT_HEAD(&all_parked, parked, link);
	pthread_mutex_unlock(&lock);
}

/* The two innermost frames are tried, since Go's scheduler is entered through a helper. */
static bool returns_into(struct parked *parked, uint32_t pc, uint32_t sp, uint32_t r10)
{
	struct call_stack *stack = &parked->stack;

	for (uint32_t depth = stack->depth; depth && depth + 2 > stack->depth; depth--) {
		uint32_t moved = sp - stack->frames[depth - 1].sp;

		if (stack->frames[depth - 1].address != pc || r10 != parked->r10)
			continue;
		stack->depth = depth - 1;
		stack->base += moved;
		for (uint32_t i = 0; i < stack->depth; i++)
			stack->frames[i].sp += moved;
		return true;
	}
	return false;
}

static struct parked *find_parked(uint32_t pc, uint32_t sp, uint32_t r10)
{
	struct parked *parked;

	LIST_FOREACH(parked, &all_parked, link)
	for (uint32_t i = 0; i < parked->stack.depth; i++)
		if (parked->frames[i].address == pc && parked->frames[i].sp == sp &&
		    stack_land(&parked->stack, parked->lowest_sp, pc, sp))
			return parked;
	LIST_FOREACH(parked, &all_parked, link)
	if (returns_into(parked, pc, sp, r10))
		return parked;
	/* A jump to the very start of a used stack begins a new coroutine there. */
	LIST_FOREACH(parked, &all_parked, link)
	if (sp != parked->stack.base && r10 == parked->r10 &&
	    stack_land(&parked->stack, parked->lowest_sp, pc, sp))
		return parked;
	return NULL;
}

bool stack_resume(struct call_stack *stack, uint32_t pc, uint32_t sp, uint32_t r10)
{
	struct shadow_frame *frames = stack->frames;
	struct parked *parked;

	pthread_mutex_lock(&lock);
	parked = find_parked(pc, sp, r10);
	if (parked) {
		*stack = parked->stack;
		stack->frames = memcpy(frames, parked->frames, stack->depth * sizeof(*frames));
		drop(parked);
	}
	pthread_mutex_unlock(&lock);
	return parked;
}
