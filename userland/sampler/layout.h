/* SPDX-License-Identifier: MIT */
/*
 * Where code is, as far as one walker has needed to know. Nothing reports a dlclose() to a signal
 * handler, so each walk is checked against the files that it went through. Signal-safe.
 */
#ifndef SAMPLER_LAYOUT_H
#define SAMPLER_LAYOUT_H

#include "sampler/files.h"

#define LAYOUT_ENTRIES 192

struct layout_entry {
	struct placement placement;
	uint32_t visit; /* the last layout_check() that met it */
	uint32_t recording; /* the last recording that was told of it */
	uint32_t news_read; /* see write_placement() */
};

/* A range that held no file's code a moment ago, such as a JIT's. */
struct layout_gap {
	uint32_t start;
	uint32_t end;
	uint64_t expiry;
};

struct layout {
	struct unwind_space space;
	struct layout_entry entries[LAYOUT_ENTRIES];
	uint32_t nr_entries;
	bool outdated;
	bool can_unload; /* one of the entries can */
	struct layout_gap gaps[8];
	uint32_t next_gap;
	uint32_t visit;
	struct layout_entry *visited[LAYOUT_ENTRIES]; /* by the last layout_check() */
	uint32_t nr_visited;
	struct procmaps_buffer buffer;
};

/* Starts afresh, with a new space id. Returns true if ids wrapped, and rules must be flushed. */
bool layout_reset(struct layout *layout);

/* Finds each frame's file. False if one has gone: the walk is void, and the layout outdated. */
bool layout_check(struct layout *layout, const struct unwind_frame *frames, uint32_t count);

/* Marks the layout outdated if any file in it has gone. */
void layout_check_all(struct layout *layout);

#endif
