/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The program headers of an ARM ELF file, as the unwinder and a recording need them. It does
 * without libelf, the heap and locks, as libarmstack reads files in its signal handler.
 */
#ifndef ELF_IMAGE_H
#define ELF_IMAGE_H

#include <elf.h>
#include <sys/stat.h>

#include "lib/perfdata/record.h"
#include "lib/unwind/unwind.h"

#define ELF_MAX_PARTS (1 + 31 / UNWIND_MAX_SEGMENTS)

/* Where a recorder got an image from. lib/files/keep.h tells the report of it. */
struct elf_origin {
	const void *bytes;
	size_t size;
	struct stat file; /* zeroed, if the bytes came from memory */
	char *path; /* by which it was first mapped */
	char *location; /* the recorder's path to the file, or NULL */
	char *member; /* its name, if the file is a zip file; else NULL */
	uint32_t member_offset;
	bool elsewhere; /* some mapping's path is not the location */
	bool used; /* a stack has been in it */
};

struct elf_image {
	const Elf32_Phdr *headers;
	uint32_t nr_headers;
	bool cut_short; /* segments that lie past the end of the file are left out */
	struct perfdata_file_id id;
	struct elf_origin *origin; /* or NULL */
	/*
	 * An unwinder's image holds few segments, so a file with more is dealt into several.
	 * Each part has the segment with the unwind index.
	 */
	uint32_t nr_parts;
	struct unwind_image parts[ELF_MAX_PARTS];
};

#define elf_for_each_header(header, image)                  \
	for (const Elf32_Phdr *(header) = (image)->headers; \
	     (header) && (header) < (image)->headers + (image)->nr_headers; (header)++)

/* Stands for [sigpage] and [vectors], which the unwinder knows by heart. */
extern struct elf_image elf_kernel_page;

/* What keeps these bytes from being read as an ARM ELF file, or NULL. */
const char *elf_check(const void *bytes, size_t size);

/*
 * The image points into the bytes, and number is its id for the unwinder. If elf_check() finds
 * fault with them, the image is empty and the fault is returned.
 */
const char *elf_image_read(struct elf_image *image, uint32_t number, const void *bytes,
			   size_t size);

/* The same for a file that is loaded in this process. */
void elf_image_read_loaded(struct elf_image *image, uint32_t number, const Elf32_Phdr *headers,
			   uint32_t nr_headers, uintptr_t bias);

/* The link-time address of a byte of the file, if it is in a segment that the unwinder reads. */
bool elf_image_address(const struct elf_image *image, uint64_t offset, uint32_t *address);

/* Answers the unwinder for an address in a mapping of the file, from offset, at start. */
bool elf_image_find(const struct elf_image *image, uint32_t start, uint64_t offset,
		    uint32_t address, struct unwind_mapping *mapping);

/*
 * The part of a segment of code that lies in some memory, as a mapping with no path. The memory's
 * offset is its distance from the loaded ELF header.
 */
bool elf_code_in_memory(const struct elf_image *image, const Elf32_Phdr *segment,
			const struct perfdata_mapping *memory, struct perfdata_mapping *code);

/* A file that was rewritten in place is another file. */
static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_dev == b->st_dev && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* Adds what one segment's p_filesz bytes show to an id that started zeroed. */
void elf_identify(struct perfdata_file_id *id, const Elf32_Phdr *segment, const void *bytes);

#endif
