/* SPDX-License-Identifier: MIT */
/*
 * A walk of a live stack by the rules in a store. It reads only the words that the rules name, and
 * hands back whatever it cannot do, for unwind() to finish from a copy of the rest of the stack.
 */
#ifndef UNWIND_LIVE_H
#define UNWIND_LIVE_H

#include "lib/unwind/plain/store.h"

#define UNWIND_PAGE 4096u
/* The depth limit of a recording, which the module and the recorder must agree on. */
#define UNWIND_MAX_LIVE_FRAMES 2048

/* Frames that leave the inner loops: those that cross a page, or whose rule is not at hand. */
#define UNWIND_MAX_SLOW_STEPS 1024

struct unwind_live {
	struct unwind_store *store;
	/* The rules last used, for one walk at a time. Zeroed at first, and 8-byte aligned. */
	void *recent;
	uint32_t recent_size; /* a power of two, from UNWIND_PAGE */
	/* The UNWIND_PAGE bytes at an aligned address, until the next call; or NULL. */
	const void *(*page)(void *context, uint32_t address);
	void *context;
	uint32_t pid;
	const struct unwind_regs *regs; /* all of them, with the CPSR */
	struct unwind_frame *frames;
	uint32_t max_frames;
};

enum unwind_verdict {
	UNWIND_LIVE_WHOLE,
	UNWIND_LIVE_FULL, /* max_frames were filled */
	/* The rest are misses. */
	UNWIND_LIVE_UNKNOWN, /* the store lacks a rule or a mapping */
	UNWIND_LIVE_DECLINED, /* it has them, and the step needs more than that */
	UNWIND_LIVE_NO_CODE /* the mapping has no rules */
};

struct unwind_outcome {
	uint32_t verdict;
	struct unwind_progress progress;
	/* Of a miss. */
	uint32_t nr_lessons; /* that the store had been given */
	uint32_t repeats; /* earlier misses near this address, as far as they are remembered */
	uint32_t signal_sp; /* if it lies just past a signal frame: the interrupted SP; else 0 */
};

void unwind_live(const struct unwind_live *live, struct unwind_outcome *outcome);

/* rest.c */

/* The aligned word that holds an address, or 0 if it cannot be read. */
uint32_t unwind_live_word(const struct unwind_live *live, uint32_t at);

/* Where a thread's stacks may end. Any of it may be 0 or wrong, which can only cut a stack. */
struct unwind_bounds {
	uint32_t arguments; /* the strings above the first thread's stack */
	uint32_t thread_pointer; /* C libraries keep a thread's data just above its stack */
	uint32_t alternate_start, alternate_size; /* from sigaltstack() */
	uint32_t usual_size; /* for a stack whose end is not known */
};

/* The most addresses that one span covers. Pages that were never touched need no copy. */
#define UNWIND_MAX_SPAN (2u << 20)

/*
 * The first span may start this far below the miss, since assembly may keep its frame in a
 * register that a small inner frame has saved.
 */
#define UNWIND_NEAR_FRAMES 512

struct unwind_span {
	uint32_t start, end;
};

/* What unwind() may read to finish a miss: on this stack, then on one that a signal left. */
uint32_t unwind_live_rest(const struct unwind_live *live, const struct unwind_outcome *outcome,
			  const struct unwind_bounds *bounds, struct unwind_span spans[2]);

#endif
