/* SPDX-License-Identifier: MIT */
#ifndef UNWIND_WALK_H
#define UNWIND_WALK_H

#include "lib/unwind/walk/resolve.h"

/* What is known of a frame that is waiting for a call to return. 0 stands for unknown. */
struct caller {
	uint32_t pc, sp, r7, r11;
};

struct walk {
	struct unwinder *unwinder;
	const struct unwind_request *request;
	const struct unwind_regs *regs; /* of an interrupted frame; NULL in any other */
	struct caller at;
	const struct unwind_range *stack;
	struct unwind_frame *next, *end;
	struct unwind_frame *plain; /* every step from this frame on used a plain rule */
};

/* Takes every step whose rule is cached and simple, up to a frame that ends above the ceiling. */
void unwind_walk_cached(struct walk *walk, uint32_t ceiling);

#endif
