/* SPDX-License-Identifier: GPL-2.0 */
/* The code of mapped files, shared by all processes, for the unwinder to read. */
#ifndef CAPTURE_IMAGES_H
#define CAPTURE_IMAGES_H

#include <sys/types.h>

#include "lib/files/keep.h"

/* now is the time on the records' clock. */
void images_init(uint64_t now);

/*
 * The code of a mapping that was made at that time; the inode is 0 if the kernel did not say.
 * NULL if the very bytes that were mapped cannot be had. Another build never stands in.
 * Of ANONYMOUS_PATH, the offset is the distance from where an ELF header may be.
 */
struct elf_image *image_for(pid_t pid, const struct perfdata_mapping *mapping, uint64_t inode,
			    uint64_t time);

/* Images outlast their processes for a while, so that the next run of a program is cheap. */
bool images_want_sweep(void);

/* A sweep frees those that have not been kept since the last. The keeper sees them first. */
void images_keep(struct elf_image *image);
void images_sweep(struct keeper *keeper);

/* Shows every image to the keeper, and frees none. */
void images_show(struct keeper *keeper);

#endif
