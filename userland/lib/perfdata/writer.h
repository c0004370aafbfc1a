/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Writes perf.data through a buffer of the caller's. It allocates nothing and calls only
 * write(), pwrite() and string functions, so a signal handler may use a writer of its own.
 */
#ifndef PERFDATA_WRITER_H
#define PERFDATA_WRITER_H

#include <stdbool.h>
#include <stddef.h>

#include "lib/perfdata/format.h"

/* Holds any one record. With a smaller buffer, a record that does not fit is an EMSGSIZE. */
#define PERFDATA_MAX_RECORD 65528

struct perfdata_writer {
	int fd;
	int error; /* the first errno; nothing is written after it */
	char *buffer; /* 8-byte aligned */
	size_t capacity;
	size_t used;
	uint64_t written; /* bytes that have left the buffer */
	/* Set by perfdata_begin(), unless the output is a stream. */
	struct perfdata_header header;
	struct perfdata_section tracing_data;
};

struct perfdata_event {
	const char *name;
	const char *format; /* of a tracepoint, else NULL */
	uint32_t type;
	uint64_t config;
	uint64_t period; /* or the frequency */
	bool freq;
	uint64_t extra_fields; /* PERF_SAMPLE_ADDR, PERF_SAMPLE_RAW */
};

struct perfdata_setup {
	const struct perfdata_event *events;
	unsigned int nr_events;
	bool stream; /* the output cannot seek, or has several writers */
	const void *tracing_data; /* perf's own copy of the formats, padded; or NULL */
	size_t tracing_data_size;
	uint32_t page_size;
	uint64_t time;
	uint64_t wall_time;
	const char *command;
};

struct perfdata_sample {
	struct perfdata_stamp stamp;
	uint64_t extra_fields; /* as in its event */
	uint64_t period;
	uint64_t address;
	const uint64_t *callchain;
	uint32_t nr;
	const void *raw;
	uint32_t raw_size;
	struct perfdata_trailer trailer;
};

/* What tells one build of a file from another: a build id if there is one, else a checksum. */
struct perfdata_file_id {
	uint8_t size; /* of the build id */
	uint8_t build_id[20];
	uint32_t checksum; /* or 0, if nothing is known of the file */
};

struct perfdata_mapping {
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	bool executable;
	const char *path;
	struct perfdata_file_id id;
};

void perfdata_init(struct perfdata_writer *writer, int fd, void *buffer, size_t capacity);

/* Writes all that precedes the first sample. Further writers of a stream skip this. */
void perfdata_begin(struct perfdata_writer *writer, const struct perfdata_setup *setup);

void perfdata_write_sample(struct perfdata_writer *writer, const struct perfdata_sample *sample);
void perfdata_write_open_wait(struct perfdata_writer *writer, const struct perfdata_sample *sample);
void perfdata_write_mapping(struct perfdata_writer *writer, const struct perfdata_stamp *stamp,
			    const struct perfdata_mapping *mapping);
void perfdata_write_comm(struct perfdata_writer *writer, const struct perfdata_stamp *stamp,
			 const char *comm, bool exec);
/* type is PERF_RECORD_FORK or PERF_RECORD_EXIT; the stamp names the thread that comes or goes. */
void perfdata_write_task(struct perfdata_writer *writer, const struct perfdata_stamp *stamp,
			 uint32_t type, uint32_t parent_pid, uint32_t parent_tid);
void perfdata_write_lost(struct perfdata_writer *writer, const struct perfdata_stamp *stamp,
			 uint64_t count);
void perfdata_write_kernel_symbol(struct perfdata_writer *writer,
				  const struct perfdata_stamp *stamp, uint64_t start, uint32_t size,
				  const char *name);

/* One of armstack's own records: its fixed part, then its array or string, if it has one. */
void perfdata_write_own(struct perfdata_writer *writer, enum perfdata_kind kind, const void *fixed,
			size_t fixed_size, const void *tail, size_t tail_size);

/* Empties the buffer with one write() if it can. Returns writer->error. */
int perfdata_flush(struct perfdata_writer *writer);

/*
 * Promises that no later record is older than time, and makes the file readable up to here.
 * The last call has finished set. Returns writer->error.
 */
int perfdata_commit(struct perfdata_writer *writer, uint64_t time, bool finished);

#endif
