// SPDX-License-Identifier: MIT
/* Chooses the stack bytes that go with a miss. A wrong choice can cut a stack, and no more. */
#include "lib/unwind/plain/apply.h"
#include "lib/unwind/plain/live.h"

#define LARGEST_STACK (8u << 20)
/* From a ucontext to the top of its stack: itself, and two or four words of code. */
#define UCONTEXT_SIZE 744
#define MAX_PADDING 24
#define UCONTEXT_STACK 8

static bool is_on_alternate(const struct unwind_bounds *bounds, uint32_t sp)
{
	return sp - bounds->alternate_start < bounds->alternate_size;
}

static struct unwind_span span_above(const struct unwind_bounds *bounds, uint32_t sp,
				     bool is_hopeless)
{
	uint32_t size = bounds->arguments - sp, to_thread_data = bounds->thread_pointer - sp;
	struct unwind_span span;

	if (is_on_alternate(bounds, sp))
		size = bounds->alternate_start + bounds->alternate_size - sp;
	else if (to_thread_data && to_thread_data < size)
		size = to_thread_data;
	if (size > LARGEST_STACK || (is_hopeless && size > bounds->usual_size))
		size = bounds->usual_size;
	if (size > UNWIND_MAX_SPAN)
		size = UNWIND_MAX_SPAN;
	span.start = sp & ~3u;
	span.end = (size < ~sp ? sp + size : ~0u) & ~3u;
	return span;
}

uint32_t unwind_live_word(const struct unwind_live *live, uint32_t at)
{
	const uint8_t *page = live->page(live->context, at & -UNWIND_PAGE);

	return page ? *(const target_u32 *)(page + (at & (UNWIND_PAGE - 4))) : 0;
}

/* The signal that moved a thread to its alternate stack has its frame at the very top. */
static uint32_t sp_before_signal(const struct unwind_live *live, const struct unwind_bounds *bounds)
{
	uint32_t highest = (bounds->alternate_start + bounds->alternate_size - UCONTEXT_SIZE) & ~7u;
	uint32_t padding;

	for (padding = 8; padding <= MAX_PADDING; padding += 8) {
		uint32_t context = highest - padding, flags = unwind_live_word(live, context);

		if (flags == OLD_FRAME_MAGIC ||
		    (!flags &&
		     unwind_live_word(live, context + UCONTEXT_STACK) == bounds->alternate_start))
			return unwind_live_word(live, context + UCONTEXT_R0 + 4 * SP);
	}
	return 0;
}

uint32_t unwind_live_rest(const struct unwind_live *live, const struct unwind_outcome *outcome,
			  const struct unwind_bounds *bounds, struct unwind_span spans[2])
{
	uint32_t sp = outcome->progress.next.sp, other = outcome->signal_sp;
	uint32_t nr_frames = outcome->progress.nr_frames, lowest = live->regs->r[SP];
	bool is_hopeless = outcome->verdict == UNWIND_LIVE_NO_CODE;

	spans[0] = span_above(bounds, sp, is_hopeless);
	/* The last frame may turn out to be past the start of the process. */
	if (sp - lowest > UNWIND_NEAR_FRAMES && nr_frames)
		lowest = unwind_frame_sp(&live->frames[nr_frames - 1]);
	if (lowest <= sp && sp - lowest <= UNWIND_NEAR_FRAMES)
		spans[0].start = lowest & ~3u;
	if (is_on_alternate(bounds, sp) && (!other || is_on_alternate(bounds, other)))
		other = sp_before_signal(live, bounds);
	if (!other || other - spans[0].start < spans[0].end - spans[0].start)
		return 1;
	spans[1] = span_above(bounds, other, is_hopeless);
	return 2;
}
