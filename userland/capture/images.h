/* SPDX-License-Identifier: GPL-2.0 */
/* The code of mapped files, shared by all processes, for the unwinder to read. */
#ifndef CAPTURE_IMAGES_H
#define CAPTURE_IMAGES_H

#include <sys/stat.h>

#include "lib/elf/image.h"
#include "lib/heap/heap.h"

struct image {
	struct elf_image elf; /* with no segments, if the file is no ARM ELF file */
	struct stat file; /* zeroed, if the bytes came from memory */
	void *bytes;
	size_t size;
	bool in_use;
};

struct images {
	struct image **all;
	size_t count;
	htab_t by_file;
	size_t count_after_sweep;
	uint32_t last_id;
};

/* An executable mapping, as the kernel told of it. */
struct mapped_code {
	pid_t pid;
	const struct perfdata_mapping *mapping;
	uint64_t inode; /* 0 if it did not say */
	uint64_t wall_time; /* when it was made; only used without the inode */
};

/* Stands for [sigpage] and [vectors], which the unwinder knows by heart. */
extern struct image kernel_page;

void images_init(struct images *images);

/* NULL if the very bytes that were mapped cannot be had. Another build never stands in. */
struct image *image_for(struct images *images, const struct mapped_code *code);

/* Images outlast their processes for a while, so that the next run of a program is cheap. */
bool images_want_sweep(const struct images *images);
/* Frees those not marked in_use, and clears the marks. */
void images_sweep(struct images *images);

#endif
