/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what writer.h wrote, in time order, trusting none of it. */
#ifndef PERFDATA_READER_H
#define PERFDATA_READER_H

#include "lib/perfdata/record.h"

#define PERFDATA_MAX_EVENTS 4096

struct perfdata_place {
	uint64_t time;
	size_t offset;
	bool defines_symbol;
};

struct perfdata_reader {
	const char *name; /* for messages */
	const char *bytes;
	size_t size;
	bool stream;

	struct perfdata_event *events; /* each has a name */
	size_t nr_events;
	const struct perfdata_start *start;
	uint64_t progress; /* the recording is complete up to this time */
	uint64_t end; /* the latest time in it */

	bool finished;
	size_t unread; /* bytes at the end that are not whole records */
	size_t malformed; /* records that were skipped */

	struct perfdata_place *order;
	size_t nr_records;
};

/* "-" is the standard input. Exits with a message if there is no recording to read. */
void perfdata_open(struct perfdata_reader *reader, const char *path);

/*
 * The record at a position in time order, below nr_records. Those with no time come first.
 * Its pointers stay valid as long as the reader.
 */
void perfdata_read(const struct perfdata_reader *reader, size_t position,
		   struct perfdata_record *record);

/*
 * Takes apart the record at offset, whose header is known to be sound. False if it is malformed.
 * One of a type that armstack does not write gets type 0.
 */
bool perfdata_decode(const struct perfdata_reader *reader, size_t offset,
		     struct perfdata_record *record);

#endif
