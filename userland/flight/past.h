/* SPDX-License-Identifier: GPL-2.0 */
/* What the records that a flight recorder has let go still mean: names, mappings and symbols. */
#ifndef FLIGHT_PAST_H
#define FLIGHT_PAST_H

#include "lib/heap/table.h"
#include "lib/perfdata/writer.h"
#include "timeline/tasks.h"

struct past {
	struct tasks tasks;
	struct past_file **files; /* the objects of the mappings */
	size_t nr_files, nr_files_in_use;
	struct table lasting; /* records that hold whatever the time */
	uint64_t lasting_size, most_lasting;
};

struct past past_new(uint64_t most_lasting);

/* Takes a record of a name, mapping, fork or exit. */
void past_apply(struct past *past, const struct perf_event_header *header);

/* Takes any other that names something, with its bytes. It replaces an earlier one of the same. */
void past_keep(struct past *past, const struct perfdata_record *record,
	       const struct perf_event_header *header, uint64_t now);

/* Frees what nothing since that time can need. */
void past_sweep(struct past *past, uint64_t time);

/* Writes the threads and mappings as they are, stamped with the time, and the lasting records. */
void past_write(struct past *past, struct perfdata_writer *writer, uint64_t time);

#endif
