/* SPDX-License-Identifier: GPL-2.0 */
/* A process with one image and one stack. */
#ifndef SELFTESTS_FIXTURE_H
#define SELFTESTS_FIXTURE_H

#include "lib/unwind/unwind.h"

#define FIXTURE_FRAMES 256
#define FIXTURE_SIGPAGE 0xb6ff0000u

struct fixture {
	struct unwinder *unwinder;
	struct unwind_history *history; /* for request.history, which starts as NULL */
	struct unwind_mapping mapping;
	unsigned int nr_lookups;
	struct unwind_space space;
	struct unwind_regs regs;
	struct unwind_range stacks[2];
	struct unwind_request request;
	struct unwind_frame frames[FIXTURE_FRAMES];
};

struct fixture *fixture_new(const struct unwind_image *image, struct unwind_range stack);
void fixture_free(struct fixture *fixture);

/* The other registers are 0, and the CPSR is not known. */
void fixture_start(struct fixture *fixture, uint32_t pc, uint32_t sp, uint32_t lr);
struct unwind_result fixture_unwind(struct fixture *fixture);

/* The same sequence everywhere, unlike rand(). */
static inline uint32_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005u + 1442695040888963407u;
	return *state >> 32;
}

#endif
