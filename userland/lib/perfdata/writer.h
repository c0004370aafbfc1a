/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Writes perf.data through a buffer of the caller's. It allocates nothing and calls only
 * write(), pwrite() and string functions, so a signal handler may use a writer of its own.
 */
#ifndef PERFDATA_WRITER_H
#define PERFDATA_WRITER_H

#include "lib/perfdata/record.h"

#define PERFDATA_MAX_RECORD 65528

/* The buffer needs this much beyond the largest record. One that does not fit is an EMSGSIZE. */
#define PERFDATA_CHECKSUM_SIZE (sizeof(struct perfdata_update) + sizeof(struct perfdata_checksum))

struct perfdata_compressor {
	/* Replaces records with one of at most limit bytes if it can. Returns their size now. */
	size_t (*compress)(struct perfdata_compressor *compressor, char *records, size_t size,
			   size_t limit);
};

struct perfdata_writer {
	int fd;
	int error; /* the first errno; nothing is written after it */
	char *buffer; /* 8-byte aligned */
	size_t capacity;
	size_t used;
	uint32_t sum; /* of what has left the buffer since the last checksum */
	bool in_header;
	uint64_t written; /* bytes that have left the buffer */
	struct perfdata_compressor *compressor;
	/* If set, it takes each full buffer in place of the file, and leaves an empty one. */
	void (*spill)(struct perfdata_writer *writer);
	/* Set by perfdata_begin(), unless the output is a stream. */
	struct perfdata_header header;
	struct perfdata_section tracing_data, compression;
};

struct perfdata_setup {
	const struct perfdata_event *events;
	unsigned int nr_events;
	bool stream; /* the output cannot seek, or has several writers */
	const void *tracing_data; /* perf's own copy of the formats, padded; or NULL */
	size_t tracing_data_size;
	uint64_t time; /* when the recording begins, on the clock of the records */
	uint64_t age; /* how long ago that was */
	const char *command;
	/* Or NULL. With one, the buffer must not exceed PERFDATA_MAX_EXPANDED. */
	struct perfdata_compressor *compressor;
};

void perfdata_init(struct perfdata_writer *writer, int fd, void *buffer, size_t capacity);

/* Writes all that precedes the first sample. Further writers of a stream skip this. */
void perfdata_begin(struct perfdata_writer *writer, const struct perfdata_setup *setup);

void perfdata_write(struct perfdata_writer *writer, const struct perfdata_record *record);

/* Copies a record that another writer has made. */
void perfdata_write_bytes(struct perfdata_writer *writer, const struct perf_event_header *header);

/* Empties the buffer with one write() if it can. Returns writer->error. */
int perfdata_flush(struct perfdata_writer *writer);

/*
 * Promises that no later record is older than time, and makes the file readable up to here.
 * The last call has finished set. Returns writer->error.
 */
int perfdata_commit(struct perfdata_writer *writer, uint64_t time, bool finished);

#endif
