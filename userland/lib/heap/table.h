/* SPDX-License-Identifier: GPL-2.0 */
/* Entries found by a pair of numbers, and listed in the order in which they were made. */
#ifndef HEAP_TABLE_H
#define HEAP_TABLE_H

#include "lib/heap/heap.h"

/* For hashing by multiplication. */
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* The first member of every entry. */
struct key {
	uint64_t first;
	uint64_t second;
};

/* Zeroed, it is empty. */
struct table {
	htab_t index;
	void **entries; /* the caller may reorder them */
	size_t count;
};

void *table_find(const struct table *table, uint64_t first, uint64_t second);

/* Finds the entry, or makes a zeroed one of that size. */
void *table_get(struct table *table, uint64_t first, uint64_t second, size_t size);

void table_clear(struct table *table);

#endif
