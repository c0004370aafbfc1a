// SPDX-License-Identifier: GPL-2.0
/*
 * Go's table of functions, which its runtime needs, and so outlives stripping. After a header, it
 * has a pair of words for each function: its start, and the offset of its description. One more
 * word ends the last function. The second word of a description is the offset of the name.
 */
#include "lib/heap/names.h"
#include "symbols/tables.h"

/* The header's second word on ARM: instructions and pointers both take 4 bytes. */
#define SIZES 0x04040000
#define COUNT_FIELD 8

/* Where the header has each field, or 0 if it does not. */
static const struct layout {
	uint32_t magic;
	uint8_t text; /* the address from which starts are counted */
	uint8_t names, functions; /* offsets from the header */
} layouts[] = {
	{ 0xfffffffb, 0, 0, 0 }, /* from Go 1.2 */
	{ 0xfffffffa, 0, 16, 32 }, /* 1.16 */
	{ 0xfffffff0, 16, 20, 36 }, /* 1.18 */
	{ 0xfffffff1, 16, 20, 36 }, /* 1.20 */
};

static const struct layout *layout_at(const struct unwind_range *range, uint32_t header)
{
	for (size_t i = 0; word_at(range, header + 4) == SIZES && i < ARRAY_SIZE(layouts); i++)
		if (word_at(range, header) == layouts[i].magic)
			return &layouts[i];
	return NULL;
}

static uint32_t field_at(const struct unwind_range *range, uint32_t header, uint8_t field)
{
	return field ? word_at(range, header + field) : 0;
}

/* Takes all of the table, or nothing. */
static bool read_table(struct binary *binary, const struct unwind_range *range, uint32_t header)
{
	const struct layout *layout = layout_at(range, header);
	size_t before = binary->nr_symbols;
	uint32_t count, text, names, descriptions, at;

	if (!layout)
		return false;
	count = word_at(range, header + COUNT_FIELD);
	text = field_at(range, header, layout->text);
	names = header + field_at(range, header, layout->names);
	descriptions = header + field_at(range, header, layout->functions);
	at = layout->functions ? descriptions : header + COUNT_FIELD + 4;
	if (!count || (layout->text && !text))
		return false;
	for (; count; count--, at += 8) {
		uint32_t start = word_at(range, at), end = word_at(range, at + 8);
		uint32_t description = descriptions + word_at(range, at + 4);

		if (!range_has(range, at, 12) || end < start ||
		    word_at(range, description) != start) {
			binary->nr_symbols = before;
			return false;
		}
		add_elf_symbol(binary,
			       &(Elf32_Sym){ .st_value = text + start,
					     .st_size = end - start,
					     .st_info = STT_FUNC,
					     .st_shndx = SHN_ABS },
			       string_at(range, names + word_at(range, description + 4)));
	}
	return true;
}

static bool search_segments(struct binary *binary)
{
	elf_for_each_header(segment, &binary->image) {
		struct unwind_range range = segment_at(binary, segment->p_vaddr);

		if (segment->p_type != PT_LOAD)
			continue;
		for (uint32_t at = (range.start + 3) & ~3u; range_has(&range, at, 8); at += 4)
			if (read_table(binary, &range, at))
				return true;
	}
	return false;
}

/* The table has no section of its own if a C linker has merged it, or if there are no sections. */
void read_go_functions(struct binary *binary)
{
	Elf_Scn *section = section_named(binary->code, ".gopclntab") ?:
				   section_named(binary->code, ".data.rel.ro.gopclntab");
	bool is_go = section || section_named(binary->code, ".go.buildinfo") ||
		     section_named(binary->code, ".note.go.buildid");
	bool found = false;

	if (section) {
		uint32_t header = elf32_getshdr(section)->sh_addr;
		struct unwind_range range = segment_at(binary, header);

		found = read_table(binary, &range, header);
	} else if (is_go || !find_section(binary->code, SHT_PROGBITS)) {
		found = search_segments(binary);
	}
	if (is_go && !found)
		add_note("%s: its table of Go functions is damaged, or of an unknown version",
			 binary->path);
}
