/* SPDX-License-Identifier: MIT */
/* Labels: their names, each thread's stack of them, and their place among the frames. */
#ifndef SAMPLER_LABELS_H
#define SAMPLER_LABELS_H

#include "sampler/walker.h"

#ifdef __CHECKER__
void *__builtin_dwarf_cfa(void); /* sparse lacks it */
#endif

struct label_stack {
	uint32_t depth; /* may pass ARMSTACK_MAX_LABELS; the excess is not kept */
	struct {
		uint32_t number;
		uint32_t anchor; /* an address in the frame that pushed it */
	} entries[ARMSTACK_MAX_LABELS];
};

/* How much of a label's or a marker's name is kept. */
size_t name_length(const char *name);

/*
 * Makes the walker's frames its callchain, with any labels and Java frames among them, and returns
 * its length. Names of labels that the file has not seen go to the writer first. Signal-safe.
 */
uint32_t labels_merge(const struct label_stack *labels, struct java_merge *java,
		      struct walker *walker, uint32_t nr_frames, struct perfdata_writer *writer);

#endif
