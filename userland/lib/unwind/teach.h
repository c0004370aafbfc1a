/* SPDX-License-Identifier: MIT */
/* Turns a walk that unwind() has finished into lessons, so that the next live walk goes further. */
#ifndef UNWIND_TEACH_H
#define UNWIND_TEACH_H

#include "lib/unwind/plain/live.h"
#include "lib/unwind/unwind.h"

#define UNWIND_NR_TAUGHT 4096

/* Zero it, and fill in the first three. It must be its store's only teacher. */
struct unwind_teacher {
	/* The mapping that holds an address. It is given the context of the walk's space. */
	bool (*place)(void *space_context, uint32_t address, struct unwind_place *place);
	void (*hand_in)(void *context, const struct unwind_lesson *lesson);
	void *context;
	uint32_t nr_lessons;
	/* What has been handed in lately, and as which lesson. */
	struct unwind_taught {
		uint32_t address, tag, number;
	} taught[UNWIND_NR_TAUGHT];
};

struct unwind_miss {
	uint32_t pid;
	uint32_t epoch; /* the store's, from before the sample took its place among the records */
	const struct unwind_outcome *outcome;
	const struct unwind_request *request; /* of the unwinder's last walk */
	struct unwind_result result;
};

void unwind_teach(struct unwind_teacher *teacher, struct unwinder *unwinder,
		  const struct unwind_miss *miss);

#endif
