/* SPDX-License-Identifier: GPL-2.0 */
/* Puts into a recording what a report needs of a file, if the file's path would not lead to it. */
#ifndef FILES_KEEP_H
#define FILES_KEEP_H

#include <sys/types.h>

#include "lib/elf/image.h"
#include "lib/heap/table.h"

struct keeper {
	void (*write)(void *context, const struct perfdata_record *record);
	void *context;
	uint64_t room; /* for the bytes of files, from now on */
	uint64_t taken; /* by them so far */
	struct table written; /* the files that it has had; the owner clears it */
};

/* Notes that the process knows the file by that path, and looks for the recorder's own way to it. */
void origin_locate(struct elf_origin *origin, pid_t pid, const char *path);

/* Writes where the image's file is, or its bytes, if a stack has been in it. */
void origin_keep(const struct elf_image *image, struct keeper *keeper);

/* The same, and frees the origin's strings. */
void origin_release(const struct elf_image *image, struct keeper *keeper);

#endif
