// SPDX-License-Identifier: GPL-2.0
/* The dynamic segment, read as the loader reads it: OpenWrt's files have no section headers. */
#include "lib/heap/names.h"
#include "symbols/tables.h"

/* The size of .gnu.hash's header: its numbers of buckets, unhashed symbols and filter words. */
#define GNU_HASH_HEADER 16

struct dynamic {
	uint32_t symbols, strings, hash, gnu_hash, relocations, relocations_size;
	struct unwind_range with_symbols, with_strings;
};

static void read_tags(struct dynamic *dynamic, struct unwind_range range, uint32_t at)
{
	for (uint32_t tag; (tag = word_at(&range, at)) != DT_NULL; at += sizeof(Elf32_Dyn)) {
		uint32_t value = word_at(&range, at + offsetof(Elf32_Dyn, d_un));

		if (tag == DT_SYMTAB)
			dynamic->symbols = value;
		else if (tag == DT_STRTAB)
			dynamic->strings = value;
		else if (tag == DT_HASH)
			dynamic->hash = value;
		else if (tag == DT_GNU_HASH)
			dynamic->gnu_hash = value;
		else if (tag == DT_JMPREL)
			dynamic->relocations = value;
		else if (tag == DT_PLTRELSZ)
			dynamic->relocations_size = value;
	}
}

static struct dynamic read_dynamic(const struct binary *binary)
{
	struct dynamic dynamic = {};

	elf_for_each_header(segment, &binary->image)
		if (segment->p_type == PT_DYNAMIC)
			read_tags(&dynamic, segment_at(binary, segment->p_vaddr), segment->p_vaddr);
	if (dynamic.symbols && dynamic.strings) {
		dynamic.with_symbols = segment_at(binary, dynamic.symbols);
		dynamic.with_strings = segment_at(binary, dynamic.strings);
	}
	return dynamic;
}

static const Elf32_Sym *symbol_number(const struct dynamic *dynamic, uint32_t index)
{
	uint64_t at = dynamic->symbols + (uint64_t)index * sizeof(Elf32_Sym);

	if (at > UINT32_MAX || at % 4 || !range_has(&dynamic->with_symbols, at, sizeof(Elf32_Sym)))
		return NULL;
	return range_bytes(&dynamic->with_symbols, at);
}

static const char *symbol_name(const struct dynamic *dynamic, const Elf32_Sym *symbol)
{
	return string_at(&dynamic->with_strings, dynamic->strings + symbol->st_name);
}

/* The last symbol ends the chain of the highest bucket, and that entry has its lowest bit set. */
static uint32_t count_by_gnu_hash(struct unwind_range range, uint32_t table)
{
	uint32_t nr_buckets = word_at(&range, table), unhashed = word_at(&range, table + 4);
	uint32_t at = table + GNU_HASH_HEADER + 4 * word_at(&range, table + 8), last = 0;

	for (; nr_buckets && range_has(&range, at, 4); nr_buckets--, at += 4)
		last = max_u64(last, word_at(&range, at));
	if (last < unhashed)
		return unhashed;
	for (at += 4 * (last - unhashed); range_has(&range, at, 4) && !(word_at(&range, at) & 1);
	     at += 4)
		last++;
	return last + 1;
}

/* Only the hash tables tell how many symbols there are. */
static uint32_t count_symbols(const struct binary *binary, const struct dynamic *dynamic)
{
	uint32_t table = dynamic->hash ?: dynamic->gnu_hash;
	struct unwind_range range = segment_at(binary, table);

	if (!table)
		return 0;
	return dynamic->hash ? word_at(&range, table + 4) : count_by_gnu_hash(range, table);
}

void read_dynamic_symbols(struct binary *binary)
{
	struct dynamic dynamic = read_dynamic(binary);
	uint32_t count = count_symbols(binary, &dynamic);

	if (count && !symbol_number(&dynamic, count - 1)) {
		add_note("%s: its dynamic symbols are damaged", binary->path);
		return;
	}
	for (uint32_t i = 0; i < count; i++) {
		const Elf32_Sym *symbol = symbol_number(&dynamic, i);

		if (symbol)
			add_elf_symbol(binary, symbol, symbol_name(&dynamic, symbol));
	}
}

const char *imported_name(const struct binary *binary, uint32_t entry)
{
	struct dynamic dynamic = read_dynamic(binary);
	struct unwind_range range = segment_at(binary, dynamic.relocations);

	for (uint32_t at = dynamic.relocations;
	     at - dynamic.relocations < dynamic.relocations_size &&
	     range_has(&range, at, sizeof(Elf32_Rel));
	     at += sizeof(Elf32_Rel)) {
		uint32_t info = word_at(&range, at + offsetof(Elf32_Rel, r_info));
		const Elf32_Sym *symbol;

		if (word_at(&range, at) != entry || ELF32_R_TYPE(info) != R_ARM_JUMP_SLOT)
			continue;
		symbol = symbol_number(&dynamic, ELF32_R_SYM(info));
		return symbol ? symbol_name(&dynamic, symbol) : NULL;
	}
	return NULL;
}
