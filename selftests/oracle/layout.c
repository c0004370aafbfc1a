// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "../unwind/load.h"
#include "layout.h"
#include "qemu.h"

#define MAX_AREAS 1024
#define MAX_FILES 256

struct file {
	char *path;
	bool is_elf;
	struct elf_image image;
};

struct area {
	uint32_t start, end, offset;
	const struct file *file;
};

static struct file files[MAX_FILES];
static struct area areas[MAX_AREAS];
static unsigned int nr_files, nr_areas;
static bool stale = true;
static uint32_t sigpage;

static const struct file *open_file(const char *path)
{
	struct file *file;

	for (file = files; file < files + nr_files; file++)
		if (!strcmp(file->path, path))
			return file->is_elf ? file : NULL;
	if (nr_files++ == MAX_FILES)
		errx(1, "oracle: more than %d files are mapped", MAX_FILES);
	file->path = strdup(path);
	file->is_elf = load_image(path, nr_files, &file->image);
	return file->is_elf ? file : NULL;
}

/* The guest's mappings are the emulator's own, moved by guest_base. */
static void read_maps(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned long start, end, offset;
	char line[4400], path[4096], access[5];

	if (!maps)
		err(1, "oracle: /proc/self/maps");
	for (nr_areas = 0; nr_areas < MAX_AREAS && fgets(line, sizeof(line), maps);) {
		const struct file *file;

		path[0] = '\0';
		if (sscanf(line, "%lx-%lx %4s %lx %*s %*s %4095[^\n]", &start, &end, access,
			   &offset, path) < 4 ||
		    start - guest_base > UINT32_MAX || access[0] != 'r')
			continue;
		file = path[0] == '/' ? open_file(path) : NULL;
		areas[nr_areas++] =
			(struct area){ start - guest_base, end - guest_base, offset, file };
	}
	fclose(maps);
	stale = false;
}

static const struct area *find_area(uint32_t address)
{
	if (stale)
		read_maps();
	for (unsigned int i = 0; i < nr_areas; i++)
		if (address >= areas[i].start && address < areas[i].end)
			return &areas[i];
	return NULL;
}

static bool find_code(void *context, uint32_t address, struct unwind_mapping *mapping)
{
	const struct area *area = find_area(address);

	(void)context;
	if (area && area->file)
		return elf_image_find(&area->file->image, area->start, area->offset, address,
				      mapping);
	unwind_kernel_page(sigpage, mapping);
	return sigpage && (address & ~0xfffu) == sigpage;
}

bool layout_place(void *context, uint32_t address, struct unwind_place *place)
{
	const struct area *area = find_area(address);

	(void)context;
	if (area && area->file)
		*place = (struct unwind_place){ area->start, area->end, area->offset,
						area->file->image.parts[0].id };
	else
		*place = (struct unwind_place){ sigpage, sigpage + UNWIND_PAGE, 0,
						UNWIND_KERNEL_PAGE };
	return (area && area->file) || (sigpage && (address & ~0xfffu) == sigpage);
}

void layout_trampoline(uint32_t address)
{
	const struct area *area = address && !sigpage ? find_area(address) : NULL;

	if (area && !area->file)
		sigpage = address & ~0xfffu;
}

struct unwind_space layout_space = { .id = 1, .find = find_code };

void layout_changed(uint32_t start, uint32_t size)
{
	for (unsigned int i = 0; i < nr_areas; i++)
		if (areas[i].file && areas[i].start - start < size)
			layout_space.id++;
	stale = true;
}

struct unwind_range layout_stack(uint32_t sp, uint32_t limit)
{
	const struct area *area = find_area(sp);
	uint32_t size = area ? area->end - sp : 0;

	return (struct unwind_range){ guest_memory(sp), sp, size < limit ? size : limit };
}

const char *layout_name(uint32_t *address)
{
	const struct area *area = find_area(*address);

	if (!area || !area->file)
		return "[unknown]";
	elf_image_address(&area->file->image, area->offset + (*address - area->start), address);
	return area->file->path;
}
