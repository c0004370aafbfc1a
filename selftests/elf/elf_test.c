// SPDX-License-Identifier: GPL-2.0
/*
 * From a line of /proc/PID/maps to the code that the unwinder is given. The truth comes from
 * libelf, by way of symbols and sections, where the reader goes by segments.
 */
#include <fcntl.h>
#include <libelf.h>
#include <unistd.h>

#include "lib/procfs/procfs.h"
#include "symbols/contents.h"
#include "timeline/maps.h"

#include <kselftest.h>

#define PAGE 4096u
#define NR_FUNCTIONS 7

struct library {
	Elf *elf; /* as it was linked */
	char *bytes; /* a copy, with room to grow */
	size_t size;
	Elf32_Phdr *segments;
	size_t nr_segments;
};

static struct library open_library(const char *name)
{
	char *path = format_text("%s/tests-root/kselftest/elf/%s", getenv("B"), name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct library library = { .elf = elf_begin(fd, ELF_C_READ_MMAP, NULL) };
	const char *bytes = elf_rawfile(library.elf, &library.size);

	if (!bytes)
		ksft_exit_fail_msg("cannot read %s\n", path);
	library.bytes = xmemdup(bytes, library.size, 2 * library.size + PAGE);
	library.segments = (void *)(library.bytes + elf32_getehdr(library.elf)->e_phoff);
	elf_getphdrnum(library.elf, &library.nr_segments);
	close(fd);
	free(path);
	return library;
}

static void close_library(struct library *library)
{
	elf_end(library->elf);
	free(library->bytes);
}

static bool is_code(const Elf32_Phdr *segment)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}

/* Maps the pages of each code segment, so that its first byte is at p_vaddr + bias. */
static void map_library(struct maps *maps, const struct library *library, uint32_t bias)
{
	for (const Elf32_Phdr *at = library->segments;
	     at < library->segments + library->nr_segments; at++) {
		uint32_t start = at->p_vaddr + bias - at->p_offset % PAGE;
		uint32_t end = (at->p_vaddr + bias + at->p_filesz + PAGE - 1) & -PAGE;
		char line[80], *text = line;
		struct perfdata_mapping mapping;
		uint64_t inode;

		snprintf(line, sizeof(line), "%08x-%08x r-xp %08x b3:0c 1234       /lib/x.so\n",
			 start, end, at->p_offset & -PAGE);
		if (is_code(at) && proc_next_mapping(&text, &mapping, &inode))
			maps_insert(maps, (struct map){ mapping.start, mapping.start + mapping.size,
							mapping.offset, NULL });
	}
}

/* Whether the unwinder can read there what the section holds. */
static bool shows(const struct unwind_image *image, Elf_Scn *section, uint32_t address,
		  uint32_t size)
{
	const char *truth = elf_rawdata(section, NULL)->d_buf;

	truth += address - elf32_getshdr(section)->sh_addr;
	for (const struct unwind_range *at = image->segments;
	     at < image->segments + image->nr_segments; at++)
		if (address >= at->start && address + size <= at->start + at->size)
			return ((uintptr_t)at->bytes - at->start) % 4 == 0 &&
			       !memcmp((const char *)at->bytes + (address - at->start), truth,
				       size);
	return false;
}

static bool finds_function(const struct library *library, const struct elf_image *image,
			   const struct maps *maps, uint32_t bias, const Elf32_Sym *symbol)
{
	Elf_Scn *index = find_section(library->elf, SHT_ARM_EXIDX);
	uint32_t linked = symbol->st_value & ~1u;
	const struct map *map = maps_find(maps, linked + bias);
	struct unwind_mapping found;

	return map && elf_image_find(image, map->start, map->offset, linked + bias, &found) &&
	       found.bias == bias && found.image->id == 7 &&
	       shows(found.image, elf_getscn(library->elf, symbol->st_shndx), linked,
		     symbol->st_size) &&
	       found.image->exidx == elf32_getshdr(index)->sh_addr &&
	       found.image->exidx_size == elf32_getshdr(index)->sh_size &&
	       shows(found.image, index, found.image->exidx, found.image->exidx_size);
}

static bool finds_every_function(const struct library *library, uint32_t bias)
{
	const Elf_Data *symbols = elf_getdata(find_section(library->elf, SHT_SYMTAB), NULL);
	unsigned int found = 0;
	struct elf_image image;
	struct maps maps = {};

	elf_image_read(&image, 7, library->bytes, library->size);
	map_library(&maps, library, bias);
	for (size_t i = 0; i < symbols->d_size / sizeof(Elf32_Sym); i++) {
		const Elf32_Sym *symbol = (const Elf32_Sym *)symbols->d_buf + i;

		if (ELF32_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size)
			found += finds_function(library, &image, &maps, bias, symbol);
	}
	maps_clear(&maps);
	if (found != NR_FUNCTIONS)
		ksft_print_msg("%u of %d functions, at a bias of %#x\n", found, NR_FUNCTIONS, bias);
	return found == NR_FUNCTIONS;
}

/* A prelinked library may also be loaded where it was linked for, or below that. */
static bool is_found_wherever_it_is_loaded(const char *name, size_t nr_code_segments)
{
	struct library library = open_library(name);
	bool right = finds_every_function(&library, 0x66f00000);

	if (strstr(name, "prelinked"))
		right &= finds_every_function(&library, 0) &&
			 finds_every_function(&library, -0x10000000);
	for (size_t i = 0; i < library.nr_segments; i++)
		nr_code_segments -= is_code(&library.segments[i]);
	close_library(&library);
	return right && !nr_code_segments;
}

/* No linker does this by itself, so the code is moved to a later page of the file, 4 bytes off. */
static bool offset_need_not_match_address_mod_8(void)
{
	struct library library = open_library("lld.so");
	Elf32_Phdr *code = library.segments;
	uint32_t offset;
	bool right;

	while (!is_code(code))
		code++;
	offset = (library.size & -PAGE) + PAGE + code->p_vaddr % PAGE + 4;
	memcpy(library.bytes + offset, library.bytes + code->p_offset, code->p_filesz);
	memset(library.bytes + code->p_offset, 0, code->p_filesz);
	code->p_offset = offset;
	library.size = offset + code->p_filesz;
	right = (code->p_offset - code->p_vaddr) % 8 == 4 &&
		finds_every_function(&library, 0x66f00004);
	close_library(&library);
	return right;
}

/* Under ASan, as each copy is exactly as long as the reader is told. */
static bool cut_file_gives_only_bytes_that_it_has(void)
{
	struct library library = open_library("segments.so");
	unsigned int nr_usable = 0;
	bool right = true;

	for (size_t size = 1; size <= PAGE; size++) {
		char *bytes = xmemdup(library.bytes, size, size);
		struct elf_image image;

		nr_usable += !elf_image_read(&image, 1, bytes, size);
		for (uint32_t part = 0; part < image.nr_parts; part++) {
			const struct unwind_range *segments = image.parts[part].segments;

			right &= image.cut_short;
			for (uint32_t i = 0; i < image.parts[part].nr_segments; i++)
				right &= (const char *)segments[i].bytes + segments[i].size <=
					 bytes + size;
		}
		free(bytes);
	}
	close_library(&library);
	return right && nr_usable > PAGE / 2 && nr_usable < PAGE;
}

int main(void)
{
	elf_version(EV_CURRENT);
	ksft_print_header();
	ksft_set_plan(6);
	ksft_test_result(is_found_wherever_it_is_loaded("lld.so", 1), "lld's layout\n");
	ksft_test_result(is_found_wherever_it_is_loaded("lld-prelinked.so", 1),
			 "prelinked, by lld\n");
	ksft_test_result(is_found_wherever_it_is_loaded("gnu-prelinked.so", 1),
			 "prelinked, by GNU ld with its code apart\n");
	ksft_test_result(is_found_wherever_it_is_loaded("segments.so", 7),
			 "seven code segments in one page of the file\n");
	ksft_test_result(offset_need_not_match_address_mod_8(),
			 "an offset that does not match its address mod 8\n");
	ksft_test_result(cut_file_gives_only_bytes_that_it_has(), "a file that is cut short\n");
	ksft_finished();
}
