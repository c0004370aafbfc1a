/* SPDX-License-Identifier: GPL-2.0 */
/* The program headers of an ARM ELF file, as the unwinder and a recording need them. */
#ifndef ELF_IMAGE_H
#define ELF_IMAGE_H

#include <libelf.h>

#include "lib/perfdata/writer.h"
#include "lib/unwind/unwind.h"

struct elf_image {
	struct unwind_image code; /* its id is left to the caller */
	uint32_t offsets[UNWIND_MAX_SEGMENTS]; /* p_offset of each segment of it */
	struct perfdata_file_id id;
};

/*
 * The image points into elf's bytes. A segment that lies past their end is left out.
 * Returns what is wrong with the file, or NULL.
 */
const char *elf_image_read(struct elf_image *image, Elf *elf);

/* The link-time address of a byte of the file, if it is in one of the image's segments. */
bool elf_image_address(const struct elf_image *image, uint64_t offset, uint32_t *address);

#endif
