/* SPDX-License-Identifier: GPL-2.0 */
/* How much of the device's memory a recording may take. */
#ifndef CAPTURE_MEMORY_H
#define CAPTURE_MEMORY_H

#include "lib/basics.h"

/* In bytes. */
struct memory_budget {
	bool is_short; /* the caches are smaller than they would like to be */
	uint64_t free; /* when the budget was made */
	uint64_t buffers; /* all of a source's, if it chooses their size */
	uint64_t buffers_at_most; /* if the user does */
	uint64_t caches; /* a power of two */
	uint64_t file; /* if it is kept in memory */
};

/* Exits with the reason if too little is free to do anything safely. */
struct memory_budget make_memory_budget(const char *job);

/* Whether that much more can be taken now, and still leave the device its reserve. */
bool can_spare_memory(uint64_t size);

/* Whether what is written there takes memory that the kernel cannot take back. */
bool is_kept_in_memory(int fd);

/* If memory runs out, the kernel kills this process before any other. Children inherit that. */
void be_killed_first(void);

/* As "640 KiB" or "9.5 MiB". It lasts as long as the program. */
const char *size_text(uint64_t bytes);

#endif
