/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what writer.h wrote, in time order, trusting none of it. */
#ifndef PERFDATA_READER_H
#define PERFDATA_READER_H

#include "lib/perfdata/order.h"
#include "lib/perfdata/records.h"

#define PERFDATA_MAX_EVENTS 4096

struct perfdata_reader {
	struct input input;
	struct packs packs;
	bool stream;

	struct perfdata_event *events; /* each has a name */
	size_t nr_events;
	const struct perfdata_start *start;
	uint64_t progress; /* the recording is complete up to this time */
	uint64_t end; /* the latest time in it */

	bool finished;
	uint64_t unread; /* bytes at the end that are not whole records */
	size_t malformed; /* records that were skipped */

	uint64_t first_offset, end_offset, next_offset; /* positions of the records */
	size_t next_chunk;
	struct order order;
};

/* "-" is the standard input. Exits with a message if there is no recording, or a damaged one. */
void perfdata_open(struct perfdata_reader *reader, const char *path);

/* Its two steps. Between them, another tool's perf.data can be converted. */
void perfdata_open_input(struct input *input, const char *path);
void perfdata_read(struct perfdata_reader *reader, const struct input *input);

/* Begins a pass over the records. */
void perfdata_rewind(struct perfdata_reader *reader);

/* The next in time order; those with no time come first. Its pointers last until the next call. */
bool perfdata_next(struct perfdata_reader *reader, struct perfdata_record *record);

/*
 * Takes apart a record whose header is known to be sound. False if it is malformed. One of a type
 * that armstack does not write gets type 0.
 */
bool perfdata_decode(const struct perfdata_reader *reader, const struct perf_event_header *header,
		     uint64_t offset, struct perfdata_record *record);

#endif
