// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "lib/elf/image.h"

struct elf_image elf_kernel_page;

/* A whole file, or else the segments of one that is loaded. */
struct contents {
	bool is_file;
	uintptr_t base; /* of the file's bytes, or the bias */
	size_t size;
};

/* NULL if the segment is not all there. */
static const void *bytes_of(const struct contents *contents, const Elf32_Phdr *segment)
{
	if (!contents->is_file)
		return (const void *)(contents->base + segment->p_vaddr);
	if ((uint64_t)segment->p_offset + segment->p_filesz > contents->size)
		return NULL;
	return (const void *)(contents->base + segment->p_offset);
}

static bool holds_code_or_tables(const Elf32_Phdr *segment)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & (PF_W | PF_X)) != PF_W;
}

/* Takes the segment with the index, and the next that fit. Returns whether any are left. */
static bool fill_part(struct unwind_image *part, const struct elf_image *image,
		      const struct contents *contents, const Elf32_Phdr *with_index)
{
	uint32_t room = UNWIND_MAX_SEGMENTS - !!with_index, first = image->nr_parts * room, met = 0;

	elf_for_each_header(segment, image) {
		const void *bytes = bytes_of(contents, segment);

		if (bytes && holds_code_or_tables(segment) &&
		    (segment == with_index || met++ - first < room))
			part->segments[part->nr_segments++] =
				(struct unwind_range){ bytes, segment->p_vaddr, segment->p_filesz };
	}
	return met > first + room;
}

static void read_segments(struct elf_image *image, struct unwind_image common,
			  const struct contents *contents)
{
	const Elf32_Phdr *with_index = NULL;
	bool more = true;

	elf_for_each_header(segment, image) {
		const void *bytes = bytes_of(contents, segment);

		image->cut_short |= !bytes;
		if (bytes)
			elf_identify(&image->id, segment, bytes);
		if (bytes && segment->p_type == PT_ARM_EXIDX) {
			common.exidx = segment->p_vaddr;
			common.exidx_size = segment->p_memsz;
		}
	}
	elf_for_each_header(segment, image)
		if (common.exidx_size && holds_code_or_tables(segment) &&
		    common.exidx - segment->p_vaddr < segment->p_filesz)
			with_index = segment;
	for (; more && image->nr_parts < ELF_MAX_PARTS; image->nr_parts++) {
		image->parts[image->nr_parts] = common;
		more = fill_part(&image->parts[image->nr_parts], image, contents, with_index);
	}
}

const char *elf_check(const void *bytes, size_t size)
{
	const Elf32_Ehdr *header = bytes;

	if (size < sizeof(*header) || memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return "not an ELF file";
	if (header->e_ident[EI_CLASS] != ELFCLASS32 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    header->e_machine != EM_ARM)
		return "not for 32-bit little-endian ARM";
	/* Both tables are read in place, here and by libelf. */
	if ((header->e_phoff | header->e_shoff) % sizeof(Elf32_Word))
		return "its headers are damaged";
	if (!header->e_phoff || !header->e_phnum ||
	    header->e_phoff + (uint64_t)header->e_phnum * sizeof(Elf32_Phdr) > size)
		return "its program headers are missing or damaged";
	return NULL;
}

const char *elf_image_read(struct elf_image *image, uint32_t number, const void *bytes, size_t size)
{
	const char *fault = elf_check(bytes, size);
	const Elf32_Ehdr *header = bytes;

	memset(image, 0, offsetof(struct elf_image, parts));
	if (fault)
		return fault;
	image->headers = (const void *)((const char *)bytes + header->e_phoff);
	image->nr_headers = header->e_phnum;
	read_segments(image, (struct unwind_image){ .id = number, .entry = header->e_entry },
		      &(struct contents){ true, (uintptr_t)bytes, size });
	return NULL;
}

void elf_image_read_loaded(struct elf_image *image, uint32_t number, const Elf32_Phdr *headers,
			   uint32_t nr_headers, uintptr_t bias)
{
	struct contents contents = { .base = bias };
	struct unwind_image common = { .id = number };

	memset(image, 0, offsetof(struct elf_image, parts));
	image->headers = headers;
	image->nr_headers = nr_headers;
	elf_for_each_header(segment, image)
		if (segment->p_type == PT_LOAD && !segment->p_offset && !common.entry)
			common.entry = ((const Elf32_Ehdr *)bytes_of(&contents, segment))->e_entry;
	read_segments(image, common, &contents);
}

/* Segments can share a page of the file, so only the byte's own offset tells which it is in. */
bool elf_image_address(const struct elf_image *image, uint64_t offset, uint32_t *address)
{
	elf_for_each_header(segment, image) {
		if (holds_code_or_tables(segment) &&
		    offset - segment->p_offset < segment->p_filesz) {
			*address = segment->p_vaddr + (offset - segment->p_offset);
			return true;
		}
	}
	return false;
}

bool elf_image_find(const struct elf_image *image, uint32_t start, uint64_t offset,
		    uint32_t address, struct unwind_mapping *mapping)
{
	uint32_t linked;

	if (image == &elf_kernel_page) {
		unwind_kernel_page(start, mapping);
		return true;
	}
	if (!elf_image_address(image, offset + (address - start), &linked))
		return false;
	if (image->origin)
		image->origin->used = true;
	for (const struct unwind_image *part = image->parts; part < image->parts + image->nr_parts;
	     part++) {
		*mapping = (struct unwind_mapping){ part, address - linked };
		for (uint32_t i = 0; i < part->nr_segments; i++)
			if (linked - part->segments[i].start < part->segments[i].size)
				return true;
	}
	return false;
}

bool elf_code_in_memory(const struct elf_image *image, const Elf32_Phdr *segment,
			const struct perfdata_mapping *memory, struct perfdata_mapping *code)
{
	const Elf32_Phdr *first = image->headers;
	uint64_t start, end;

	if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
		return false;
	while (first->p_type != PT_LOAD)
		first++;
	start = memory->start - memory->offset + (segment->p_vaddr - first->p_vaddr);
	end = min_u64(start + segment->p_filesz, memory->start + memory->size);
	code->start = max_u64(start, memory->start);
	code->size = end - min_u64(end, code->start);
	code->offset = segment->p_offset + (code->start - start);
	code->executable = true;
	return code->size;
}
