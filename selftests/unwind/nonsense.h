/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded wrong rules and stacks, near enough to right ones that walks go some way through them. */
#ifndef SELFTESTS_NONSENSE_H
#define SELFTESTS_NONSENSE_H

#include "lib/unwind/plain/lesson.h"

#define NONSENSE_CODE_SIZE 64
#define NONSENSE_MAX_CALM 16

struct nonsense {
	uint64_t seed;
	uint32_t calm; /* below NONSENSE_MAX_CALM; the higher, the fewer oddities */
	uint32_t pid;
	uint32_t epoch;
	uint32_t code; /* a page's start */
	uint32_t stack, stack_size;
};

/* An address in the code, in the stack or at an edge of memory; or any number. */
uint32_t nonsense_word(struct nonsense *nonsense);

/* Some are malformed. */
struct unwind_lesson nonsense_lesson(struct nonsense *nonsense);

#endif
