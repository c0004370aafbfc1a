/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts a file's records in time order without listing them all. A first pass notes the earliest
 * time in each chunk of the file. In a later pass, a record is held back only until no chunk to
 * come has an earlier one.
 */
#ifndef PERFDATA_ORDER_H
#define PERFDATA_ORDER_H

#include "lib/perfdata/record.h"

#define ORDER_CHUNK_SIZE (64 << 10)

struct place {
	uint64_t time;
	uint64_t offset : 63;
	bool defines_symbol : 1;
};

/* Zeroed, it is empty. */
struct order {
	uint64_t *earliest; /* in each chunk; after the first pass, in it and those that follow */
	size_t nr_chunks;
	struct place *untimed; /* these come first */
	size_t nr_untimed;
	struct place *held;
	size_t nr_held, capacity;
	size_t next, nr_ready; /* of those held */
	size_t chunk_start,
		nr_left; /* where the last chunk begins, and how many the last sort left */
};

/* The first pass gives every record to this. */
void order_note(struct order *order, const struct perfdata_record *record);

/* Each later pass begins with this. Whenever it has no next record, it adds the next chunk's. */
void order_rewind(struct order *order);
void order_add(struct order *order, const struct perfdata_record *record);
void order_end_chunk(struct order *order, size_t chunk);
bool order_next(struct order *order, uint64_t *offset);

#endif
