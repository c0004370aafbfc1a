/* SPDX-License-Identifier: MIT */
/*
 * The memory that unwinding a live stack takes. Threads share a pool, so a new thread finds the
 * rules that others worked out, and a handler that finds none free gives up rather than waits.
 * Signal-safe.
 */
#ifndef SAMPLER_WALKER_H
#define SAMPLER_WALKER_H

#include <ucontext.h>

#include "sampler/armstack.h"
#include "sampler/java.h"
#include "sampler/layout.h"

#define MAX_CALLCHAIN (1 + ARMSTACK_MAX_DEPTH + ARMSTACK_MAX_LABELS + UNWIND_MAX_JAVA_FRAMES)

/* A thread's own stack. What lies from readable up to top has been probed. */
struct stack_bounds {
	uint32_t bottom;
	uint32_t readable;
	uint32_t top;
};

struct walker {
	struct layout layout;
	struct unwinder *unwinder;
	uint32_t outermost_sp; /* of the last walk */
	struct unwind_frame frames[ARMSTACK_MAX_DEPTH];
	uint64_t callchain[MAX_CALLCHAIN];
	uint64_t output[MAX_CALLCHAIN + 1024];
	struct java_stack java;
	uint64_t memory[(256 << 10) / sizeof(uint64_t)];
};

struct walker *walker_claim(void);
void walker_release(struct walker *walker);

/* In the child of a fork(): takes back the walkers of the threads that stayed behind. */
void walkers_reclaim(void);

void regs_from_context(struct unwind_regs *regs, const ucontext_t *context);

/*
 * Fills walker->frames. For a sample of the calling thread, tid is its id, and the layout's visited
 * files and the Java frames are filled in too; else it is 0. stack may be NULL.
 */
struct unwind_result walker_walk(struct walker *walker, const struct unwind_regs *regs,
				 struct stack_bounds *stack, uint32_t max_frames, pid_t tid);

/* The same from a copy of the stack. It lists the files, and has no Java frames. */
struct unwind_result walker_walk_copy(struct walker *walker, const struct unwind_regs *regs,
				      const struct unwind_range *copy, uint32_t max_frames);
/* The same for a lone address. */
void walker_place(struct walker *walker, uint32_t address);

#endif
