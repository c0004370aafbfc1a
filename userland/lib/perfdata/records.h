/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records of an input, some of which may lie in compressed ones. A record's position is the
 * offset that it would have if nothing were compressed. Little is kept expanded at a time.
 */
#ifndef PERFDATA_RECORDS_H
#define PERFDATA_RECORDS_H

#include "lib/perfdata/format.h"
#include "lib/perfdata/input.h"

#define NR_EXPANDED 4

/* A compressed record. */
struct pack {
	uint64_t offset, position;
	uint32_t size, expanded_size;
};

/* Zeroed, it is empty. */
struct packs {
	struct pack *all;
	size_t count;
	struct expanded {
		size_t number; /* the index of its pack plus 1, or 0 */
		char *bytes;
	} expanded[NR_EXPANDED];
};

/* NULL unless a whole record lies at that offset. Each of these lasts until the next call. */
const struct perf_event_header *record_at_offset(struct input *input, uint64_t offset);

/* The same by position, among the packs that have been added. */
const struct perf_event_header *record_at_position(struct input *input, struct packs *packs,
						   uint64_t position);

/* Takes each compressed record in turn. Returns the size of those within, or 0 if it is malformed. */
size_t packs_add(struct packs *packs, const struct perf_event_header *header, uint64_t offset,
		 uint64_t position);

#endif
