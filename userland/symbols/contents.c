// SPDX-License-Identifier: GPL-2.0
#include "symbols/contents.h"

Elf_Scn *find_section(Elf *elf, uint32_t type)
{
	Elf_Scn *section = NULL;

	while (elf && (section = elf_nextscn(elf, section))) {
		const Elf32_Shdr *header = elf32_getshdr(section);

		if (header && header->sh_type == type)
			break;
	}
	return section;
}

Elf_Scn *section_named(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		const Elf32_Shdr *header = elf32_getshdr(section);
		const char *its = header ? elf_strptr(elf, names, header->sh_name) : NULL;

		if (its && !strcmp(its, name))
			break;
	}
	return section;
}

struct unwind_range segment_at(const struct binary *binary, uint32_t address)
{
	size_t size = 0;
	const char *bytes = binary->code ? elf_rawfile(binary->code, &size) : NULL;

	elf_for_each_header(segment, &binary->image) {
		struct unwind_range range;

		if (segment->p_type != PT_LOAD || address - segment->p_vaddr >= segment->p_filesz ||
		    (uint64_t)segment->p_offset + segment->p_filesz > size)
			continue;
		range = (struct unwind_range){ bytes + segment->p_offset, segment->p_vaddr,
					       segment->p_filesz };
		if (range_is_usable(&range))
			return range;
	}
	return (struct unwind_range){};
}

const char *string_at(const struct unwind_range *range, uint32_t address)
{
	const char *string = range_has(range, address, 1) ? range_bytes(range, address) : "";

	return *string && memchr(string, 0, range->size - (address - range->start)) ? string : NULL;
}
