/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Both ways between records and PERFDATA_RECORD_COMPRESSED. Each such record is one zstd frame of
 * whole records, so that it can be read without those before it.
 */
#ifndef PERFDATA_COMPRESS_H
#define PERFDATA_COMPRESS_H

#include "lib/perfdata/writer.h"

/* The most memory that one uses, on a buffer of 128 KiB. */
#define PERFDATA_COMPRESSOR_MEMORY (512 << 10)

/* For a writer's setup. Exits if there is no memory. */
struct perfdata_compressor *perfdata_compressor_new(void);

/* The size of the records within, or 0 if it is malformed. */
size_t perfdata_expanded_size(const struct perf_event_header *header);

/* Into that many bytes. False if it is malformed. */
bool perfdata_expand(const struct perf_event_header *header, void *records, size_t size);

#endif
