/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what perfdata/writer.h wrote, in time order, trusting none of it. */
#ifndef PERFDATA_READER_H
#define PERFDATA_READER_H

#include "lib/perfdata/writer.h"

#define PERFDATA_MAX_EVENTS 4096

/* A record, taken apart. Its pointers stay valid as long as the reader. */
struct perfdata_record {
	uint32_t type; /* PERF_RECORD_*, or enum perfdata_kind */
	size_t offset; /* in the file */
	struct perfdata_stamp stamp; /* as far as the record has one */
	const char *text; /* its name, path or message */
	union {
		struct perfdata_sample sample; /* also PERFDATA_OPEN_WAIT */
		struct perfdata_mapping mapping;
		bool exec;
		struct {
			uint32_t pid, tid;
		} parent;
		uint64_t lost;
		struct {
			uint64_t start, size;
		} symbol;
		const struct perfdata_start *start;
		const struct perfdata_progress *progress;
		const struct perfdata_span *span;
		const struct perfdata_waker *waker;
		const struct perfdata_label *label;
		const struct perfdata_marker *marker;
	};
};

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

/* The record at a position in time order, below nr_records. Those with no time come first. */
void perfdata_read(const struct perfdata_reader *reader, size_t position,
		   struct perfdata_record *record);

/*
 * Takes apart the record at offset, whose header is known to be sound. False if it is malformed.
 * One of a type that armstack does not write gets type 0.
 */
bool perfdata_decode(const struct perfdata_reader *reader, size_t offset,
		     struct perfdata_record *record);

#endif
