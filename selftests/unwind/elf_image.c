// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <libelf.h>
#include <unistd.h>

#include "elf_image.h"

#define MAX_FILES 256

bool elf_image_load(const char *path, uint32_t id, struct unwind_image *image, uint32_t *base)
{
	static void *files[MAX_FILES]; /* never closed, and so never leaked */
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const Elf32_Ehdr *header;
	const Elf32_Phdr *segment;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	close(fd);
	files[id % MAX_FILES] = elf;
	header = elf32_getehdr(elf);
	segment = elf32_getphdr(elf);
	if (!header || !segment || header->e_machine != EM_ARM)
		return false;
	*image = (struct unwind_image){ .id = id, .entry = header->e_entry };
	for (int i = 0; i < header->e_phnum; i++, segment++) {
		if (segment->p_type == PT_ARM_EXIDX) {
			image->exidx = segment->p_vaddr;
			image->exidx_size = segment->p_memsz;
		} else if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
			   image->nr_segments < UNWIND_MAX_SEGMENTS) {
			image->segments[image->nr_segments++] =
				(struct unwind_range){ elf_rawfile(files[id % MAX_FILES], NULL) +
							       segment->p_offset,
						       segment->p_vaddr, segment->p_filesz };
		}
	}
	*base = image->segments[0].start;
	return image->nr_segments;
}
