// SPDX-License-Identifier: GPL-2.0
/* Unwinds arbitrary registers and stack through arbitrary code and tables. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"
#include "fuzz.h"

#define MAX_FRAMES 24

static uint32_t address_from(uint16_t number, uint32_t code_size)
{
	if (number < 0xa000)
		return FUZZ_CODE + number % (code_size + 4);
	if (number < 0xf000)
		return FUZZ_STACK + number % (4 * FUZZ_STACK_WORDS + 8);
	return number < 0xf800 ? 0xffff0000 + 2 * (number & 0x7ff) : (uint32_t)(int8_t)number;
}

/* Addresses of the stack pass for a JIT's, and the first code for what it has made. */
static bool holds_generated(void *context __attribute__((unused)), uint32_t address)
{
	return address - FUZZ_STACK < 2 * FUZZ_STACK_WORDS;
}

static const uint32_t *read_generated(void *fixture, uint32_t address __attribute__((unused)))
{
	const struct unwind_range *code = ((struct fixture *)fixture)->mapping.image->segments;

	return code->size >= 4 * UNWIND_GENERATED_WORDS ? code->bytes : NULL;
}

static const struct unwind_generated generated = { holds_generated, read_generated };

static struct unwind_result checked_unwind(struct fixture *fixture)
{
	struct unwind_result result = fixture_unwind(fixture);

	if (result.stop >= UNWIND_NR_STOPS || !result.nr_frames || result.nr_frames > MAX_FRAMES ||
	    result.nr_borrowed >= result.nr_frames ||
	    (result.stop == UNWIND_WHOLE && result.stop_address))
		abort();
	return result;
}

/* Cold, warm, with a history, and then cut short for the history to complete. */
static void walk_every_way(struct fixture *fixture)
{
	struct unwind_frame frames[MAX_FRAMES];
	struct unwind_result first = checked_unwind(fixture);

	memcpy(frames, fixture->frames, sizeof(frames));
	for (int i = 0; i < 3; i++) {
		struct unwind_result again = checked_unwind(fixture);

		if (again.nr_frames != first.nr_frames || again.stop != first.stop ||
		    memcmp(frames, fixture->frames, first.nr_frames * sizeof(frames[0])))
			abort();
		fixture->request.history = fixture->history;
	}
	fixture->stacks[0].size /= 4;
	checked_unwind(fixture);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct unwind_image image = { .id = 1, .nr_segments = 1 };
	uint32_t code_size = size - sizeof(struct fuzz_header), stack[FUZZ_STACK_WORDS];
	struct fuzz_header header;
	struct fixture *fixture;
	void *code;

	if (size <= sizeof(header))
		return 0;
	memcpy(&header, data, sizeof(header));
	/* A block of its own, so that ASan sees a read past either end. */
	code = malloc(code_size);
	if (!code)
		abort();
	image.segments[0] = (struct unwind_range){ memcpy(code, data + sizeof(header), code_size),
						   FUZZ_CODE, code_size };
	image.entry = address_from(header.entry, code_size);
	image.exidx = address_from(header.exidx, code_size);
	image.exidx_size = header.exidx_size;
	for (int i = 0; i < FUZZ_STACK_WORDS; i++)
		stack[i] = address_from(header.stack[i], code_size);
	fixture = fixture_new(&image, (struct unwind_range){ stack, FUZZ_STACK, sizeof(stack) });
	for (int i = 0; i <= UNWIND_CPSR; i++)
		fixture->regs.r[i] = address_from(header.regs[i], code_size);
	fixture->regs.known = header.options & 1 ? UNWIND_KNOWN_R0_R15 : header.options | 0x1a000;
	fixture->request.max_frames = MAX_FRAMES;
	fixture->request.generated = header.options & 2 ? &generated : NULL;
	walk_every_way(fixture);
	fixture_free(fixture);
	free(code);
	return 0;
}
