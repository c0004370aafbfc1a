/* SPDX-License-Identifier: GPL-2.0 */
/* One process's mappings. As with mmap(), a new one replaces whatever it overlaps. */
#ifndef TIMELINE_MAPS_H
#define TIMELINE_MAPS_H

#include "lib/heap/heap.h"

struct map {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* in the file, of start */
	void *object; /* the caller's */
};

/* Zeroed, it is empty. */
struct maps {
	struct map *sorted;
	size_t count;
	size_t *sharers; /* of the array, which a copy shares until either changes; or NULL */
};

/* Returns whether anything was replaced. An empty or inverted range is ignored. */
bool maps_insert(struct maps *maps, struct map map);
const struct map *maps_find(const struct maps *maps, uint64_t address);
void maps_copy(struct maps *to, struct maps *from);
void maps_clear(struct maps *maps);

#endif
