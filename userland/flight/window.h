/* SPDX-License-Identifier: GPL-2.0 */
/* The latest seconds of a recording, in memory of a fixed size. */
#ifndef FLIGHT_WINDOW_H
#define FLIGHT_WINDOW_H

#include "lib/perfdata/writer.h"

struct window *window_new(uint64_t start, uint64_t most_bytes);

/* Takes each of the timeline's records. */
void window_add(struct window *window, const struct perfdata_record *record);

/* Lets go of what is older than from. Records from now on are no older than now. */
void window_advance(struct window *window, uint64_t from, uint64_t now);

/* The time from which it has every record. It is later than asked for if the memory was full. */
uint64_t window_start(const struct window *window);
uint64_t window_size(const struct window *window);

/* Writes the records from that time on, and all that they need from before it. */
void window_write(struct window *window, uint64_t from, const struct perfdata_setup *setup,
		  struct perfdata_writer *writer);

/* Writes one record. A wait loses the part of it that lies before that time. */
void window_write_record(struct perfdata_writer *writer, const struct perfdata_record *record,
			 uint64_t from);

#endif
