/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the perf.data of perf and of simpleperf, trusting none of it. The layout is in the kernel's
 * tools/perf/Documentation/perf.data-file-format.txt and in perf_event_open(2).
 */
#ifndef PERFDATA_FOREIGN_H
#define PERFDATA_FOREIGN_H

#include "lib/heap/table.h"
#include "lib/perfdata/cursor.h"
#include "lib/perfdata/input.h"
#include "lib/unwind/unwind.h"

struct foreign_event {
	struct perf_event_attr attr;
	struct perfdata_event described; /* its name is NULL if the file gives none */
};

/* A record of the kernel's, and where it comes in time. */
struct foreign_place {
	uint64_t time, number;
	const struct perf_event_header *header;
};

struct foreign_file {
	struct input *input;
	struct foreign_event *events;
	size_t nr_events;
	struct table ids; /* of struct foreign_id */
	struct foreign_place *records; /* in time order */
	size_t nr_records;
	struct foreign_build *builds;
	size_t nr_builds;
	char *kallsyms; /* the text, if the file has it; or NULL */
	char *command; /* or NULL */
	size_t malformed; /* records that were skipped */
	bool is_cut;
};

struct foreign_id {
	struct key key;
	size_t event;
};

struct foreign_build {
	const char *path;
	struct perfdata_file_id id;
};

/* Its type is a PERF_RECORD_*, its stamp's id is its event's index plus 1, and a sample may have more. */
struct foreign_record {
	struct perfdata_record common; /* the callchain is as the kernel gave it */
	uint64_t ip;
	bool in_kernel;
	struct unwind_regs regs;
	struct unwind_range stack;
	uint32_t stack_limit; /* at which the copy is cut */
};

/* foreign.c */

/* Exits with the reason if it cannot be read. The file stays in memory. */
void foreign_open(struct foreign_file *file, struct input *input);

/* foreign_record.c */

/* False if it is malformed. One that a report has no use for gets type 0. */
bool foreign_decode(const struct foreign_file *file, const struct perf_event_header *header,
		    struct foreign_record *record);

#endif
