/* SPDX-License-Identifier: GPL-2.0 */
/* Finishes the stacks of another tool's samples, with the files that the host has of the device. */
#ifndef IMPORT_STACKS_H
#define IMPORT_STACKS_H

#include "lib/perfdata/foreign.h"
#include "lib/perfdata/writer.h"
#include "lib/procfs/kallsyms.h"
#include "timeline/tasks.h"

#define MAX_IMPORTED_FRAMES 2048

struct imported_thread {
	struct task task; /* its process's maps are of struct binary */
	void *memory;
	struct unwind_history *history; /* in that, or NULL */
};

struct importer {
	struct perfdata_writer writer;
	struct tasks tasks;
	struct kallsyms kallsyms;
	struct table images;
	struct unwinder *unwinder;
	bool has_kernel_frames;
	struct unwind_frame frames[MAX_IMPORTED_FRAMES];
	uint64_t callchain[MAX_IMPORTED_FRAMES + 2];
};

/* Writes the sample, after any kernel symbols that are new in it. */
void import_sample(struct importer *importer, struct imported_thread *thread,
		   struct foreign_record *record);

#endif
