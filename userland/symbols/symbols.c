// SPDX-License-Identifier: GPL-2.0
/* An offset in a file -> the function that holds it. */
#include <inttypes.h>

#include "lib/heap/names.h"
#include "symbols/binary.h"
#include "symbols/functions.h"

/* After heap.h, which configures libiberty. */
#include <libiberty/demangle.h>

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

static void read_symbols(struct binary *binary, Elf *elf, uint32_t type)
{
	Elf_Scn *section = find_section(elf, type);
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	if (section && !data)
		add_note("%s: its symbol table is damaged: %s", binary->path, elf_errmsg(-1));
	for (size_t i = 0; data && i < data->d_size / sizeof(Elf32_Sym); i++) {
		const Elf32_Sym *entry = (const Elf32_Sym *)data->d_buf + i;
		unsigned int kind = ELF32_ST_TYPE(entry->st_info);
		const char *name;

		if ((kind != STT_FUNC && kind != STT_GNU_IFUNC) || entry->st_shndx == SHN_UNDEF)
			continue;
		name = elf_strptr(elf, elf32_getshdr(section)->sh_link, entry->st_name);
		if (name && *name)
			*APPEND(binary->symbols, binary->nr_symbols) = (struct symbol){
				.start = entry->st_value & ~1u,
				.size = entry->st_size,
				.name = name,
				.weak = ELF32_ST_BIND(entry->st_info) == STB_WEAK,
			};
	}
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
	read_symbols(binary, binary->debug, SHT_SYMTAB);
	read_symbols(binary, binary->code, SHT_DYNSYM);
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

static int compare_starts(const void *a, const void *b)
{
	return compare_numbers(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void load_starts(struct binary *binary)
{
	binary->has_starts = true;
	for (uint32_t i = 0; binary->code && i < binary->image.nr_parts; i++) {
		uint32_t *starts;
		size_t count = find_function_starts(&binary->image.parts[i], &starts);

		for (size_t n = 0; n < count; n++)
			*APPEND(binary->starts, binary->nr_starts) = starts[n];
		free(starts);
	}
	sort(binary->starts, binary->nr_starts, sizeof(uint32_t), compare_starts);
}

/* Where the code says that the function begins; the address itself if it does not say. */
static uint32_t function_start(struct binary *binary, uint32_t address)
{
	size_t below;

	if (!binary->has_starts)
		load_starts(binary);
	below = COUNT_WHILE(i, binary->nr_starts, binary->starts[i] <= address);
	return below ? binary->starts[below - 1] : address;
}

/* Android's linker has this before each of its own symbols, mangled or not. */
static const char *without_linker_prefix(const char *name)
{
	return starts_with(name, "__dl_") ? name + strlen("__dl_") : name;
}

static const struct frame *symbol_frame(const struct binary *binary, struct symbol *symbol)
{
	if (!symbol->frame) {
		char *plain = xstrndup(symbol->name, 1 + strcspn(symbol->name + 1, "@"));
		char *demangled = cplus_demangle(without_linker_prefix(plain), DMGL_AUTO);

		symbol->frame = frame_get(name_of(demangled ?: plain), binary->path, FRAME_USER);
		free(demangled);
		free(plain);
	}
	return symbol->frame;
}

static const struct frame *offset_frame(const struct binary *binary, uint64_t offset)
{
	return frame_get(name_printf("%s+0x%" PRIx64, binary->base_name, offset), binary->path,
			 FRAME_USER);
}

bool binary_address(struct binary *binary, uint64_t offset, uint32_t *address)
{
	binary_search(binary);
	if (binary->code)
		return elf_image_address(&binary->image, offset, address);

	/* A debug file has lost its offsets, but the first segment always lies at offset 0. */
	elf_for_each_header(segment, &binary->image) {
		if (segment->p_type != PT_LOAD)
			continue;
		*address = segment->p_vaddr + offset;
		if (offset < segment->p_memsz && (segment->p_flags & PF_X))
			return true;
		add_note("%s: its debug file is not enough; give the file itself too",
			 binary->path);
		break;
	}
	return false;
}

/* Code segments that share a page of the file cannot be told apart here: the last is taken. */
bool binary_code_address(struct binary *binary, uint64_t offset, uint64_t size, uint32_t *address)
{
	bool found = false;

	binary_search(binary);
	elf_for_each_header(segment, &binary->image) {
		if (binary->code && segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    segment->p_offset < offset + size &&
		    offset < (uint64_t)segment->p_offset + segment->p_filesz) {
			*address = segment->p_vaddr + (offset - segment->p_offset);
			found = true;
		}
	}
	return found;
}

static const struct frame *find_frame(struct binary *binary, uint64_t offset)
{
	struct symbol *before;
	uint32_t address, start;
	size_t below;

	if (!binary_address(binary, offset, &address))
		return offset_frame(binary, offset);
	if (!binary->has_symbols)
		load_symbols(binary);

	below = COUNT_WHILE(i, binary->nr_symbols, binary->symbols[i].start <= address);
	before = below ? &binary->symbols[below - 1] : NULL;
	if (before && address - before->start < before->size)
		return symbol_frame(binary, before);

	/* A symbol of no size is assembly, and reaches as far as its function does. */
	start = function_start(binary, address);
	if (before && !before->size && start <= before->start)
		return symbol_frame(binary, before);
	return offset_frame(binary, before ? max_u64(start, before->start + before->size) : start);
}

const struct frame *binary_frame(struct binary *binary, uint64_t offset)
{
	struct {
		struct key key;
		const struct frame *frame;
	} *known = table_get(&binary->frames, offset, 0, sizeof(*known));

	if (!known->frame)
		known->frame = find_frame(binary, offset);
	return known->frame;
}

const char *binary_data_kind(const struct binary *binary, uint32_t address)
{
	elf_for_each_header(segment, &binary->image) {
		uint32_t offset = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) &&
		    offset < segment->p_memsz)
			return offset < segment->p_filesz ? "data" : "bss";
	}
	return NULL;
}
