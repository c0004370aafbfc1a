/* SPDX-License-Identifier: MIT */
/* /proc/self/maps, read without stdio. Signal-safe. */
#ifndef PROCFS_MAPS_H
#define PROCFS_MAPS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct region {
	uint32_t start;
	uint32_t end;
	uint32_t offset;
	bool executable;
	const char *path; /* in the buffer; empty for anonymous memory */
};

struct procmaps_buffer {
	char bytes[PATH_MAX + 128];
};

bool procmaps_find(struct procmaps_buffer *buffer, uint32_t address, struct region *region);

#endif
