// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "../unwind/elf_image.h"
#include "layout.h"
#include "qemu.h"

#define MAX_AREAS 1024
#define MAX_FILES 256

struct file {
	char *path;
	bool is_elf;
	uint32_t base;
	struct unwind_image image;
};

struct area {
	uint32_t start, end, bias;
	const struct file *file;
};

static struct file files[MAX_FILES];
static struct area areas[MAX_AREAS];
static unsigned int nr_files, nr_areas;
static bool stale = true;

static const struct file *open_file(const char *path)
{
	struct file *file;

	for (file = files; file < files + nr_files; file++)
		if (!strcmp(file->path, path))
			return file->is_elf ? file : NULL;
	if (nr_files++ == MAX_FILES)
		errx(1, "oracle: more than %d files are mapped", MAX_FILES);
	file->path = strdup(path);
	file->is_elf = elf_image_load(path, nr_files, &file->image, &file->base);
	return file->is_elf ? file : NULL;
}

/* The guest's mappings are the emulator's own, moved by guest_base. */
static void read_maps(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned long start, end, offset;
	char line[4400], path[4096];
	uint32_t bias = 0;

	if (!maps)
		err(1, "oracle: /proc/self/maps");
	for (nr_areas = 0; nr_areas < MAX_AREAS && fgets(line, sizeof(line), maps);) {
		const struct file *file;

		path[0] = '\0';
		if (sscanf(line, "%lx-%lx %*s %lx %*s %*s %4095[^\n]", &start, &end, &offset,
			   path) < 3 ||
		    start - guest_base > UINT32_MAX)
			continue;
		file = path[0] == '/' ? open_file(path) : NULL;
		/* A small file's later segments can start on its first page too. */
		if (file && !offset && (!nr_areas || areas[nr_areas - 1].file != file) &&
		    (nr_areas < 2 || areas[nr_areas - 2].file != file))
			bias = start - guest_base - file->base;
		areas[nr_areas++] =
			(struct area){ start - guest_base, end - guest_base, bias, file };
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
	if (!area || !area->file)
		return false;
	*mapping = (struct unwind_mapping){ &area->file->image, area->bias };
	return true;
}

struct unwind_space layout_space = { .id = 1, .find = find_code };

void layout_changed(uint32_t start, uint32_t size, bool unmapped)
{
	for (unsigned int i = 0; unmapped && i < nr_areas; i++)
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
	*address -= area->bias;
	return area->file->path;
}
