/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording has of files that are not at the paths of their mappings. */
#ifndef SYMBOLS_KEPT_H
#define SYMBOLS_KEPT_H

#include "lib/heap/table.h"
#include "lib/perfdata/record.h"

struct kept_file {
	struct key key;
	const char *path; /* at which the recorder saw it, or NULL */
	char *bytes; /* or NULL. The parts that were not kept are zeros */
	size_t size;
	bool lacks_code;
};

/* Takes a PERFDATA_FILE_PATH or a PERFDATA_FILE_BYTES. */
void kept_add(const struct perfdata_record *record);

/* Or NULL. */
const struct kept_file *kept_find(const struct perfdata_file_id *id);

/* One number for a file's id, as much of it as a mapping has. */
uint32_t build_number(const struct perfdata_file_id *id);

#endif
