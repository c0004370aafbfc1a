/* SPDX-License-Identifier: GPL-2.0 */
/* The module's walk and the recorder's in one process, joined as they are on a device. */
#ifndef SELFTESTS_PARTNERS_H
#define SELFTESTS_PARTNERS_H

#include "lib/unwind/teach.h"

#define PARTNERS_LESSONS 8192

struct partners {
	/* The caller fills in its page, context and pid. */
	struct unwind_live live;
	struct unwind_bounds bounds;
	struct unwind_outcome outcome; /* of the last walk */
	uint32_t nr_copied; /* the stack bytes that went with it */
	struct unwind_teacher teacher;
	/* These wait for partners_hand_in(). */
	struct unwind_lesson lessons[PARTNERS_LESSONS];
	uint32_t nr_lessons;
};

struct partners *partners_new(size_t store_size, uint32_t recent_size,
			      bool (*place)(void *, uint32_t, struct unwind_place *));
void partners_free(struct partners *partners);

/* As unwind(), but the request's stacks are not used, and its registers must all be known. */
struct unwind_result partners_walk(struct partners *partners, struct unwinder *unwinder,
				   const struct unwind_request *request);

/* Aborts if the store refuses a lesson. */
void partners_hand_in(struct partners *partners);

#endif
