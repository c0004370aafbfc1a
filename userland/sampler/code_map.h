/* SPDX-License-Identifier: MIT */
/*
 * All the executable memory of a process that has a JIT. The unwinder then asks of many a word on the
 * stack whether it is code, and /proc/self/maps is too slow to be read for each. Signal-safe.
 */
#ifndef SAMPLER_CODE_MAP_H
#define SAMPLER_CODE_MAP_H

#include "sampler/files.h"

#define MAX_CODE_RANGES 512

struct code_map {
	uint64_t time, duration; /* of the reading */
	uint32_t limit; /* from this address on, nothing is known */
	uint32_t nr_ranges;
	struct layout_entry ranges[MAX_CODE_RANGES]; /* with generated_file, or with no file */
};

extern const struct code_file generated_file;

/* Reads the maps again if they are old, or lack the PC. */
void code_map_update(struct code_map *map, struct procmaps_buffer *buffer, uint32_t pc);
/* The same on a mere doubt. It gives false instead if that would take too much of the time. */
bool code_map_renew(struct code_map *map, struct procmaps_buffer *buffer);

struct layout_entry *code_map_find(struct code_map *map, uint32_t address);

#endif
