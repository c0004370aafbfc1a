/* SPDX-License-Identifier: MIT */
/* The inside of a store: what it knows of files and of processes. */
#ifndef UNWIND_SPACES_H
#define UNWIND_SPACES_H

#include "lib/unwind/plain/cache.h"
#include "lib/unwind/plain/store.h"

#define MAX_PLACES 60
#define SPACE_WAYS 4
#define NR_CHANGES 256

struct space {
	uint32_t pid;
	/* 0 in a free slot. It is new whenever a place goes, which drops all that was cached under it. */
	uint32_t id;
	uint32_t last_used;
	uint32_t nr_places;
	struct unwind_place places[MAX_PLACES];
};

struct change {
	uint32_t pid, start, end;
};

struct unwind_store {
	struct cache rules; /* by file and offset; starts are by space and address */
	struct space *spaces;
	uint32_t space_mask;
	uint32_t last_id;
	uint32_t nr_lessons;
	/* A lesson is about the past, so it is checked against what has happened since. */
	uint32_t nr_changes;
	struct change changes[NR_CHANGES];
};

static inline struct space *space_way(const struct unwind_store *store, uint32_t pid, uint32_t way)
{
	return &store->spaces[(pid & store->space_mask) ^ way];
}

static inline struct space *find_space(const struct unwind_store *store, uint32_t pid)
{
	uint32_t way;

	for (way = 0; way < SPACE_WAYS; way++) {
		struct space *space = space_way(store, pid, way);

		if (space->pid == pid && space->id)
			return space;
	}
	return NULL;
}

static inline const struct unwind_place *find_place(const struct space *space, uint32_t address)
{
	const struct unwind_place *place = space->places, *end = place + space->nr_places;

	for (; place != end; place++)
		if (address >= place->start && address < place->end)
			return place;
	return NULL;
}

/* check.c: whether a live walk can apply it. */
bool unwind_rule_is_allowed(const struct unwind_file_rule *rule);

#endif
