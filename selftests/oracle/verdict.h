/* SPDX-License-Identifier: GPL-2.0 */
/* Compares what the unwinder found with the true stack. */
#ifndef ORACLE_VERDICT_H
#define ORACLE_VERDICT_H

#include "lib/unwind/unwind.h"
#include "stacks.h"

struct verdict {
	bool wrong; /* a frame is not the true one, or a part of the stack was called whole */
	bool borrowed;
	uint8_t stop;
	uint32_t address; /* of the frame whose rule failed */
	/*
	 * If not 0, the stack is right but for one gap, outside which this many frames remain. That
	 * is allowed only if a throw in flight turns out to have left the frames in the gap for good.
	 */
	uint32_t outside_gap;
};

struct verdict judge(const struct call_stack *truth, const struct unwind_frame *frames,
		     const struct unwind_result *result);

#endif
