// SPDX-License-Identifier: GPL-2.0
/*
 * libdw finds a unit only through .debug_aranges, which Clang does not write, and a function only
 * by reading its whole unit. So both are indexed here, each unit when it is first needed.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>

#include "lib/heap/names.h"
#include "symbols/contents.h"
#include "symbols/source.h"

/* Of entries within entries. It bounds the recursion in a damaged file. */
#define MAX_NESTING 400
/* Linkers leave the entries of code that they discard, and move them to address 0 or 1. */
#define FIRST_REAL_ADDRESS 2

struct span {
	uint32_t start, end;
	Dwarf_Die entry;
};

/* Sorted by start. */
struct spans {
	struct span *all;
	size_t count;
};

struct unit {
	struct key key;
	bool indexed;
	struct spans functions;
	uint32_t discarded_end; /* lines below it may be those of discarded code */
	Dwarf_Off last_read; /* a damaged file may lead back to an entry */
};

struct source {
	struct spans unit_spans;
	struct table units;
};

const bool can_read_dwarf = true;

/* Returns the end of the longest range that was discarded, or 0. */
static uint32_t add_spans(struct spans *spans, Dwarf_Die *entry)
{
	Dwarf_Addr base, start, end;
	uint32_t discarded_end = 0;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
		if (start < FIRST_REAL_ADDRESS)
			discarded_end = max_u64(discarded_end, end);
		else if (start < end && end <= UINT32_MAX)
			*APPEND(spans->all, spans->count) = (struct span){ start, end, *entry };
	}
	return discarded_end;
}

/* Of the copies of a function that the linker has merged, it kept the first: that comes last. */
static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return compare_numbers(a->start, b->start) ?:
		       compare_numbers((uintptr_t)b->entry.addr, (uintptr_t)a->entry.addr);
}

static Dwarf_Die *entry_at(const struct spans *spans, uint32_t address)
{
	size_t below = COUNT_WHILE(i, spans->count, spans->all[i].start <= address);

	return below && address < spans->all[below - 1].end ? &spans->all[below - 1].entry : NULL;
}

/* dwz moves what several debug files have in common, such as names, to one more file. */
static bool join_shared_part(const struct binary *binary, Dwarf *dwarf)
{
	const void *build_id;
	const char *path;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &build_id);
	Elf *elf = size > 0 ? find_shared_debug_file(binary, path, build_id, size) : NULL;
	Dwarf *shared = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

	if (shared)
		dwarf_setalt(dwarf, shared);
	else if (size > 0)
		add_note(
			"%s has no lines or inlined functions: its debug file needs %s, which is missing or cannot be read",
			binary->path, path);
	return shared || size <= 0;
}

static void index_units(struct source *source, const struct binary *binary)
{
	Dwarf *dwarf = dwarf_begin_elf(binary->dwarf, DWARF_C_READ, NULL);
	Dwarf_Die entry, split;
	Dwarf_CU *unit = NULL;
	int status = -1;
	uint8_t type;

	if (dwarf && !join_shared_part(binary, dwarf))
		return;
	while (dwarf &&
	       !(status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &entry, &split))) {
		if (type == DW_UT_skeleton && !split.cu)
			add_note(
				"%s: some of its .dwo files were not found, so inlined functions are missing",
				binary->path);
		if (entry.cu)
			add_spans(&source->unit_spans,
				  type == DW_UT_skeleton && split.cu ? &split : &entry);
	}
	if (status < 0 || !source->unit_spans.count)
		add_note("%s: its debug information cannot be read: %s", binary->path,
			 status < 0 ? dwarf_errmsg(-1) : "it describes no code");
	sort(source->unit_spans.all, source->unit_spans.count, sizeof(struct span), compare_spans);
}

static bool is_further(Dwarf_Off *last_read, Dwarf_Die *entry)
{
	Dwarf_Off before = *last_read;

	*last_read = max_u64(before, dwarf_dieoffset(entry));
	return *last_read > before;
}

/* A function may be anywhere: in a namespace, or in a class that is local to another function. */
static void index_functions(struct unit *unit, Dwarf_Die *parent, int nesting)
{
	Dwarf_Die entry;

	if (nesting == MAX_NESTING || dwarf_child(parent, &entry))
		return;
	while (is_further(&unit->last_read, &entry)) {
		if (dwarf_tag(&entry) == DW_TAG_subprogram)
			unit->discarded_end =
				max_u64(unit->discarded_end, add_spans(&unit->functions, &entry));
		index_functions(unit, &entry, nesting + 1);
		if (dwarf_siblingof(&entry, &entry))
			break;
	}
}

static const struct unit *unit_of(struct source *source, Dwarf_Die *entry)
{
	struct unit *unit = table_get(&source->units, (uintptr_t)entry->cu, 0, sizeof(*unit));

	if (!unit->indexed) {
		unit->indexed = true;
		index_functions(unit, entry, 0);
		sort(unit->functions.all, unit->functions.count, sizeof(struct span),
		     compare_spans);
	}
	return unit;
}

/* Finds the call that is inlined directly in a scope, or in its blocks, and holds the address. */
static bool find_inlined(Dwarf_Die *scope, uint32_t address, Dwarf_Die *found, Dwarf_Off *last_read,
			 int nesting)
{
	Dwarf_Die entry;

	if (nesting == MAX_NESTING || dwarf_child(scope, &entry))
		return false;
	while (is_further(last_read, &entry)) {
		int tag = dwarf_tag(&entry);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&entry, address) > 0) {
			*found = entry;
			return true;
		}
		/* A block's own ranges do not always cover those of the calls in it. */
		if ((tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		     tag == DW_TAG_catch_block) &&
		    find_inlined(&entry, address, found, last_read, nesting + 1))
			return true;
		if (dwarf_siblingof(&entry, &entry))
			break;
	}
	return false;
}

static const char *inlined_name(Dwarf_Die *call)
{
	static const unsigned int best_first[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
						   DW_AT_name };
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < ARRAY_SIZE(best_first); i++) {
		const char *name =
			dwarf_formstring(dwarf_attr_integrate(call, best_first[i], &attribute));

		if (name && *name)
			return function_name(name);
	}
	return name_of("[unnamed]");
}

/* Line 0 marks code that belongs to no line. */
static void set_line(struct source_level *level, const char *file, uint32_t line)
{
	level->file = file && line ? name_of(file) : NULL;
	level->line = level->file ? line : 0;
}

static void set_line_of_call(struct source_level *level, Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) &&
	    !dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) &&
	    !dwarf_getsrcfiles(unit, &files, NULL))
		set_line(level, dwarf_filesrc(files, file, NULL, NULL), line);
}

static void set_line_of_address(struct source_level *level, Dwarf_Die *unit, uint32_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line;

	if (row && !dwarf_lineno(row, &line))
		set_line(level, dwarf_linesrc(row, NULL, NULL), line);
}

size_t source_levels(struct binary *binary, uint32_t address,
		     struct source_level levels[MAX_SOURCE_LEVELS])
{
	Dwarf_Die *unit_entry, *function, scope;
	const struct unit *unit;
	Dwarf_Off last_read = 0;
	size_t count = 1;

	levels[0] = (struct source_level){};
	if (!binary->dwarf)
		return count;
	if (!binary->source) {
		binary->source = xcalloc(1, sizeof(*binary->source));
		index_units(binary->source, binary);
	}
	unit_entry = entry_at(&binary->source->unit_spans, address);
	if (!unit_entry)
		return count;
	unit = unit_of(binary->source, unit_entry);
	function = entry_at(&unit->functions, address);
	if (function)
		scope = *function;
	while (function && find_inlined(&scope, address, &scope, &last_read, 0)) {
		if (count == MAX_SOURCE_LEVELS)
			return count;
		set_line_of_call(&levels[count - 1], unit_entry, &scope);
		levels[count++] = (struct source_level){ inlined_name(&scope), NULL, 0 };
	}
	/* libdw sorts all of a unit's lines together, so those of discarded code lie among them. */
	if (address >= unit->discarded_end)
		set_line_of_address(&levels[count - 1], unit_entry, address);
	return count;
}
