/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the methods that an interpreter runs among the native frames, and names them. */
#ifndef TIMELINE_JAVA_H
#define TIMELINE_JAVA_H

#include "timeline/thread.h"
#include "timeline/timeline.h"

struct java {
	const struct output *out;
	const struct machine *machine;
	struct known_method *known; /* once there is one */
	uint64_t nr_samples, nr_recognised; /* in processes that run Java */
	bool met_unknown_method;
};

/*
 * Writes the callchain's entries for the native frames and the walk's Java frames, and returns
 * their number. Each method that is new gets a label in the recording first.
 */
uint32_t java_merge(struct java *java, const struct process *process,
		    const struct source_walk *walk, const struct callchain *native, bool is_whole,
		    uint64_t *entries);

#endif
