// SPDX-License-Identifier: GPL-2.0
/* An address in a file's data -> the variable that holds it. Few are asked for, so it has no index. */
#include "lib/heap/names.h"
#include "symbols/contents.h"

static const char *find_in(Elf *elf, uint32_t type, uint32_t address)
{
	Elf_Scn *section = find_section(elf, type);
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	for (size_t i = 0; data && i < data->d_size / sizeof(Elf32_Sym); i++) {
		const Elf32_Sym *entry = (const Elf32_Sym *)data->d_buf + i;
		uint32_t offset = address - entry->st_value;
		const char *name;

		if (ELF32_ST_TYPE(entry->st_info) != STT_OBJECT || offset >= entry->st_size)
			continue;
		name = elf_strptr(elf, elf32_getshdr(section)->sh_link, entry->st_name);
		if (name && *name)
			return offset ? name_printf("%s+0x%x", function_name(name), offset) :
					function_name(name);
	}
	return NULL;
}

const char *binary_variable(const struct binary *binary, uint32_t address)
{
	return find_in(binary->debug, SHT_SYMTAB, address) ?:
		       find_in(binary->code, SHT_DYNSYM, address);
}
