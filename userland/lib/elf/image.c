// SPDX-License-Identifier: GPL-2.0
#include "lib/elf/identity.h"
#include "lib/elf/image.h"

static void add_segment(struct elf_image *image, const Elf32_Phdr *segment, const char *bytes)
{
	struct unwind_image *code = &image->code;
	bool holds_code = (segment->p_flags & PF_X) || !(segment->p_flags & PF_W);

	perfdata_identify(&image->id, segment, bytes);
	if (segment->p_type == PT_ARM_EXIDX) {
		code->exidx = segment->p_vaddr;
		code->exidx_size = segment->p_memsz;
	} else if (segment->p_type == PT_LOAD && holds_code &&
		   code->nr_segments < UNWIND_MAX_SEGMENTS &&
		   (segment->p_vaddr - segment->p_offset) % 8 == 0) {
		image->offsets[code->nr_segments] = segment->p_offset;
		code->segments[code->nr_segments++] =
			(struct unwind_range){ bytes, segment->p_vaddr, segment->p_filesz };
	}
}

const char *elf_image_read(struct elf_image *image, Elf *elf)
{
	const Elf32_Ehdr *header = elf32_getehdr(elf);
	const Elf32_Phdr *segments;
	size_t size, count;
	const char *bytes;

	*image = (struct elf_image){};
	if (elf_kind(elf) != ELF_K_ELF)
		return "not an ELF file";
	if (!header || header->e_machine != EM_ARM || header->e_ident[EI_DATA] != ELFDATA2LSB)
		return "not for 32-bit little-endian ARM";

	/* libelf may hand out pointers into the file, however they are aligned. */
	if ((header->e_phoff | header->e_shoff) % sizeof(Elf32_Word))
		return "its headers are damaged";

	bytes = elf_rawfile(elf, &size);
	segments = elf32_getphdr(elf);
	if (!bytes || !segments || elf_getphdrnum(elf, &count))
		return "its program headers are missing or damaged";

	image->code.entry = header->e_entry;
	for (size_t i = 0; i < count; i++)
		if ((uint64_t)segments[i].p_offset + segments[i].p_filesz <= size)
			add_segment(image, &segments[i], bytes + segments[i].p_offset);
	return NULL;
}

bool elf_image_address(const struct elf_image *image, uint64_t offset, uint32_t *address)
{
	for (uint32_t i = 0; i < image->code.nr_segments; i++) {
		const struct unwind_range *segment = &image->code.segments[i];

		if (offset - image->offsets[i] < segment->size) {
			*address = segment->start + (offset - image->offsets[i]);
			return true;
		}
	}
	return false;
}
