// SPDX-License-Identifier: GPL-2.0
/* An offset in a file -> the function that holds it. */
#include <inttypes.h>

#include "lib/heap/names.h"
#include "symbols/functions.h"
#include "symbols/stubs.h"
#include "symbols/tables.h"

/* After heap.h, which configures libiberty. */
#include <libiberty/demangle.h>

static int compare_starts(const void *a, const void *b)
{
	return compare_numbers(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void load_starts(struct binary *binary)
{
	binary->has_starts = true;
	for (uint32_t i = 0; binary->code && !binary->lacks_code && i < binary->image.nr_parts;
	     i++) {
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

const char *function_name(const char *symbol)
{
	char *plain = xstrndup(symbol, *symbol ? 1 + strcspn(symbol + 1, "@") : 0);
	const char *mangled = without_linker_prefix(plain);
	/* cplus_demangle() does the same, but brings the demanglers of three more languages. */
	char *demangled = rust_demangle(mangled, 0) ?: cplus_demangle_v3(mangled, 0);
	const char *name = name_of(demangled ?: plain);

	free(demangled);
	free(plain);
	return name;
}

static const struct frame *symbol_frame(struct binary *binary, struct symbol *symbol)
{
	if (!symbol->frame && symbol->is_java)
		symbol->frame = frame_get(name_of(symbol->name), name_of(""), FRAME_JAVA);
	if (!symbol->frame)
		symbol->frame = frame_get(function_name(symbol->name), binary->path, FRAME_USER);
	binary->gave_name = true;
	return symbol->frame;
}

static const char *symbol_starting_at(struct binary *binary, uint32_t address)
{
	const struct symbol *symbol = symbol_before(binary, address);

	return symbol && symbol->start == address ? symbol->name : NULL;
}

/* The symbol that the PLT entry at an address leads to, or NULL. */
static const char *plt_target(struct binary *binary, uint32_t address)
{
	struct unwind_range code = segment_at(binary, address), got;
	struct stub stub;

	if (!find_stub(&code, address, &stub) || !stub.indirect)
		return NULL;
	/* The entry of a file's own IFUNC has no symbol: it starts out as the resolver's address. */
	got = segment_at(binary, stub.target);
	return imported_name(binary, stub.target) ?:
		       symbol_starting_at(binary, word_at(&got, stub.target) & ~THUMB);
}

/* The same for a veneer. */
static const char *veneer_target(struct binary *binary, uint32_t address)
{
	struct unwind_range code = segment_at(binary, address);
	struct stub stub;

	if (!find_stub(&code, address, &stub) || stub.indirect)
		return NULL;
	return symbol_starting_at(binary, stub.target) ?: plt_target(binary, stub.target);
}

static const struct frame *stub_frame(const struct binary *binary, const char *target,
				      const char *kind)
{
	return frame_get(name_printf("%s@%s", function_name(target), kind), binary->path,
			 FRAME_USER);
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

const struct frame *binary_frame(struct binary *binary, uint64_t offset)
{
	struct symbol *before;
	uint32_t address, start;
	const char *target;

	if (!binary_address(binary, offset, &address))
		return offset_frame(binary, offset);
	before = symbol_before(binary, address);
	if (before && address - before->start < before->size)
		return symbol_frame(binary, before);
	target = plt_target(binary, address);
	if (target)
		return stub_frame(binary, target, "plt");

	/* A symbol of no size is assembly, and reaches as far as its function does. */
	start = function_start(binary, address);
	if (before && !before->size && start <= before->start)
		return symbol_frame(binary, before);
	target = veneer_target(binary, address);
	if (target)
		return stub_frame(binary, target, "veneer");
	binary->gave_offset = true;
	return offset_frame(binary, before ? max_u64(start, before->start + before->size) : start);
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
