// SPDX-License-Identifier: GPL-2.0
/* Checks each rule that the assembly cases expect. See expect.inc. */
#include <kselftest.h>
#include <limits.h>

#include "load.h"
#include "fixture.h"

#define STACK 0x7e000000u
#define STACK_WORDS 2000
#define LR_SLOT STACK_WORDS

enum {
	IN_LR = -1,
	NO_CALLER = -2,
	OUTERMOST = -3
};

struct expectation {
	uint32_t name, address, is_return, size;
	int32_t slot;
	uint32_t old_linker;
};

struct header {
	uint32_t leaf, callers, first, end;
};

static struct unwind_image image;
static const struct header *header;

static const void *bytes_at(uint32_t address)
{
	return (const char *)image.segments[0].bytes + (address - image.segments[0].start);
}

static uint32_t caller_in(uint32_t slot)
{
	return header->callers + 2 * slot;
}

static bool holds(struct fixture *fixture, const struct expectation *expected)
{
	uint32_t caller = expected->is_return + 1;
	const struct unwind_frame *frame = &fixture->frames[caller];
	struct unwind_result result;
	bool right;

	fixture_start(fixture, expected->is_return ? header->leaf : expected->address, STACK,
		      expected->is_return ? expected->address : caller_in(LR_SLOT));
	fixture->regs.r[0] = 1;
	fixture->regs.r[7] = STACK + 64;
	fixture->regs.r[11] = STACK + 128;
	fixture->request.max_frames = caller + 1;
	result = fixture_unwind(fixture);
	if (expected->slot < IN_LR)
		right = result.nr_frames == caller &&
			(result.stop == UNWIND_WHOLE) == (expected->slot == OUTERMOST);
	else
		right = result.nr_frames == caller + 1 && frame->sp == STACK + expected->size &&
			frame->pc ==
				caller_in(expected->slot == IN_LR ? LR_SLOT : expected->slot / 4);
	if (!right)
		ksft_print_msg("at %#x: %u frames, stop %d, size %d, slot %d\n", expected->address,
			       result.nr_frames, result.stop, (int)(frame->sp - STACK),
			       2 * (int)(frame->pc - header->callers));
	return right;
}

int main(void)
{
	static uint32_t stack[STACK_WORDS];
	const struct expectation *expected, *end;
	struct fixture *fixture;
	char path[PATH_MAX];
	struct elf_image file;

	ksft_print_header();
	snprintf(path, sizeof(path), "%s/unwind/cases", getenv("B"));
	if (!load_image(path, 1, &file))
		ksft_exit_fail_msg("cannot load %s\n", path);
	image = file.parts[0];
	header = (const struct header *)bytes_at(image.entry & ~1u) - 1;
	for (uint32_t i = 0; i < STACK_WORDS; i++)
		stack[i] = caller_in(i);
	fixture = fixture_new(&image, (struct unwind_range){ stack, STACK, sizeof(stack) });
	expected = bytes_at(header->first);
	end = bytes_at(header->end);
	ksft_set_plan(end - expected);
	for (; expected < end; expected++) {
		image.exidx_size = file.parts[0].exidx_size - 8 * expected->old_linker;
		ksft_test_result(holds(fixture, expected), "%s\n",
				 (const char *)bytes_at(expected->name));
	}
	fixture_free(fixture);
	ksft_finished();
}
