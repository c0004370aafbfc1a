// SPDX-License-Identifier: GPL-2.0
#include "tally.h"
#include "verdict.h"

/* How many of the frames are the true ones, from that at depth outwards. */
static uint32_t count_right(const struct call_stack *truth, uint32_t depth,
			    const struct unwind_frame *frames, uint32_t count)
{
	uint32_t right = 0;

	while (right < count && right < depth &&
	       unwind_frame_address(&frames[right]) == truth->frames[depth - right - 1].address)
		right++;
	return right;
}

/* A coroutine's planted return address may be shown. One that a call once left in LR is stale. */
static bool is_planted(const struct call_stack *truth, const struct unwind_frame *frame)
{
	return unwind_frame_address(frame) == truth->planted && !tally_follows_call(truth->planted);
}

struct verdict judge(const struct call_stack *truth, const struct unwind_frame *frames,
		     const struct unwind_result *result)
{
	uint32_t count = result->nr_frames, depth = truth->depth, right, blamed = 0;
	bool whole = result->stop == UNWIND_WHOLE;
	struct verdict verdict = { .borrowed = result->nr_borrowed, .stop = result->stop };

	if (whole && count > 1 && truth->planted && is_planted(truth, &frames[count - 1]))
		count--;
	right = 1 + count_right(truth, depth, frames + 1, count - 1);
	verdict.wrong = right < count || (whole && right <= depth);
	/* A rule that gets SP wrong may still find the return address. */
	while (blamed + 1 < right &&
	       unwind_frame_sp(&frames[blamed + 1]) == truth->frames[depth - blamed - 1].sp)
		blamed++;
	verdict.address = unwind_frame_address(&frames[blamed]);
	if (verdict.wrong && whole && right < count && count <= depth &&
	    count_right(truth, count - right, frames + right, count - right) == count - right)
		verdict.outside_gap = count - right;
	return verdict;
}
