// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "fixture.h"

static bool find(void *context, uint32_t address, struct unwind_mapping *mapping)
{
	struct fixture *fixture = context;
	const struct unwind_range *segment = fixture->mapping.image->segments;

	fixture->nr_lookups++;
	*mapping = fixture->mapping;
	if (address >> 12 != FIXTURE_SIGPAGE >> 12)
		return address - mapping->bias - segment->start < segment->size;
	unwind_kernel_page(FIXTURE_SIGPAGE, mapping);
	return true;
}

struct fixture *fixture_new(const struct unwind_image *image, struct unwind_range stack)
{
	size_t history_size = unwind_history_size(FIXTURE_FRAMES), size = 4 * UNWIND_MIN_MEMORY;
	struct fixture *fixture = calloc(1, sizeof(*fixture));

	if (!fixture)
		abort();
	fixture->unwinder = unwind_init(calloc(1, size), size);
	fixture->history = unwind_history_init(malloc(history_size), history_size);
	fixture->mapping.image = image;
	fixture->space = (struct unwind_space){ 1, find, fixture };
	fixture->stacks[0] = stack;
	fixture->request = (struct unwind_request){
		.space = &fixture->space,
		.regs = &fixture->regs,
		.stacks = fixture->stacks,
		.nr_stacks = 1,
		.max_frames = FIXTURE_FRAMES,
		.frames = fixture->frames,
	};
	return fixture;
}

void fixture_free(struct fixture *fixture)
{
	free(fixture->unwinder);
	free(fixture->history);
	free(fixture);
}

void fixture_start(struct fixture *fixture, uint32_t pc, uint32_t sp, uint32_t lr)
{
	fixture->regs = (struct unwind_regs){
		.r = { [UNWIND_SP] = sp, [UNWIND_LR] = lr, [UNWIND_PC] = pc & ~1u },
		.known = UNWIND_KNOWN_R0_R15,
	};
}

struct unwind_result fixture_unwind(struct fixture *fixture)
{
	return unwind(fixture->unwinder, &fixture->request);
}
