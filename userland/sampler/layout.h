/* SPDX-License-Identifier: MIT */
/*
 * Where code is, as far as one walker has needed to know. Nothing reports a dlclose() to a signal
 * handler, so each walk is checked against the files that it went through. Signal-safe.
 */
#ifndef SAMPLER_LAYOUT_H
#define SAMPLER_LAYOUT_H

#include "sampler/code_map.h"

#define LAYOUT_ENTRIES 192

/* A range that held no file's code a moment ago. */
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
	uint32_t nr_visited;
	uint32_t has_met; /* a set of the kinds of code below */
	struct layout_entry
		*visited[LAYOUT_ENTRIES + MAX_CODE_RANGES]; /* by the last layout_check() */
	struct procmaps_buffer buffer;
	/* These are used once it has met generated code or a Java runtime. */
	struct code_map code;
	uint32_t words[UNWIND_GENERATED_WORDS];
};

#define MET_GENERATED_CODE 1u
#define MET_JAVA_RUNTIME 2u

/* Its context is a layout. */
extern const struct unwind_generated layout_generated_code;

/* Starts afresh, with a new space id. Returns true if ids wrapped, and rules must be flushed. */
bool layout_reset(struct layout *layout);

/* Finds each frame's file. False if one has gone: the walk is void, and the layout outdated. */
bool layout_check(struct layout *layout, const struct unwind_frame *frames, uint32_t count);

/* Marks the layout outdated if any file in it has gone. */
void layout_check_all(struct layout *layout);

#endif
