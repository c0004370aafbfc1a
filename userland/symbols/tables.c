// SPDX-License-Identifier: GPL-2.0
/* Gathers a file's function symbols, from whichever tables it has, into one sorted list. */
#include "lib/heap/names.h"
#include "symbols/tables.h"

void add_elf_symbol(struct binary *binary, const Elf32_Sym *entry, const char *name)
{
	unsigned int kind = ELF32_ST_TYPE(entry->st_info);

	if ((kind == STT_FUNC || kind == STT_GNU_IFUNC) && entry->st_shndx != SHN_UNDEF && name &&
	    *name)
		*APPEND(binary->symbols, binary->nr_symbols) = (struct symbol){
			.start = entry->st_value & ~THUMB,
			.size = entry->st_size,
			.name = name,
			.weak = ELF32_ST_BIND(entry->st_info) == STB_WEAK,
		};
}

/* Returns whether the file has such a section, and it could be read. */
static bool read_section(struct binary *binary, Elf *elf, uint32_t type)
{
	Elf_Scn *section = find_section(elf, type);
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	if (section && !data)
		add_note("%s: its symbol table is damaged: %s", binary->path, elf_errmsg(-1));
	for (size_t i = 0; data && i < data->d_size / sizeof(Elf32_Sym); i++) {
		const Elf32_Sym *entry = (const Elf32_Sym *)data->d_buf + i;

		add_elf_symbol(binary, entry,
			       elf_strptr(elf, elf32_getshdr(section)->sh_link, entry->st_name));
	}
	return data;
}

static void read_all_tables(struct binary *binary)
{
	if (read_oat_methods(binary))
		return;
	if (!read_section(binary, binary->debug, SHT_SYMTAB)) {
		read_section(binary, unpack_debugdata(binary), SHT_SYMTAB);
		read_go_functions(binary);
	}
	if (!read_section(binary, binary->code, SHT_DYNSYM))
		read_dynamic_symbols(binary);
}

/* Of aliases, the first is the one that a programmer would have written: read, not __read. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	int order = compare_numbers(a->start, b->start);

	order = order ?: compare_numbers(!a->size, !b->size);
	order = order ?: compare_numbers(strspn(a->name, "_"), strspn(b->name, "_"));
	order = order ?: compare_numbers(strcspn(a->name, "@"), strcspn(b->name, "@"));
	order = order ?: compare_numbers(a->weak, b->weak);
	return order ?: strcmp(a->name, b->name);
}

/* Drops aliases, and labels of no size inside a function. */
static void load_symbols(struct binary *binary)
{
	size_t kept = 0;

	binary->has_symbols = true;
	read_all_tables(binary);
	sort(binary->symbols, binary->nr_symbols, sizeof(struct symbol), compare_symbols);
	for (size_t i = 0; i < binary->nr_symbols; i++) {
		const struct symbol *symbol = &binary->symbols[i];
		const struct symbol *last = kept ? &binary->symbols[kept - 1] : NULL;

		if (!last || (symbol->start != last->start &&
			      (symbol->size || symbol->start - last->start >= last->size)))
			binary->symbols[kept++] = *symbol;
	}
	binary->nr_symbols = kept;
}

struct symbol *symbol_before(struct binary *binary, uint32_t address)
{
	size_t below;

	if (!binary->has_symbols)
		load_symbols(binary);
	below = COUNT_WHILE(i, binary->nr_symbols, binary->symbols[i].start <= address);
	return below ? &binary->symbols[below - 1] : NULL;
}
