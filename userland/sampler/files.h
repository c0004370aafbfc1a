/* SPDX-License-Identifier: MIT */
/*
 * The ELF files whose code the unwinder reads. Their bytes stay readable for good: a file that the
 * process started with is read where it is, and any other through a mapping of our own, which a
 * dlclose() on another thread cannot take away. Signal-safe.
 */
#ifndef SAMPLER_FILES_H
#define SAMPLER_FILES_H

#include "lib/elf/image.h"
#include "lib/procfs/procfs.h"

#define MAX_FILES 1024

struct code_file {
	struct elf_image *image;
	const char *path;
	/* Words that tell this file from others, at their link-time addresses. */
	struct {
		uint32_t address;
		uint32_t value;
	} marks[4];
	uint32_t nr_marks; /* 0 in a file that cannot be unloaded */
};

/* A range of executable addresses. */
struct placement {
	uint32_t start;
	uint32_t end;
	uint32_t offset;
	uint32_t bias; /* where the marks are */
	const struct code_file *file;
};

/* The same, as one walker knows it. */
struct layout_entry {
	struct placement placement;
	uint32_t visit; /* the last layout_check() that met it */
	uint32_t recording; /* the last recording that was told of it */
	uint32_t news_read; /* see write_placement() */
};

bool files_find_resident(uint32_t address, struct placement *placement);

/* The file that is mapped at the address. */
bool files_load(const struct perfdata_mapping *mapping, uint32_t address,
		struct placement *placement);

/* Whether the file is still where it was found. */
bool placement_holds(const struct placement *placement);

#endif
