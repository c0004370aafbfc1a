// SPDX-License-Identifier: GPL-2.0
#include "timeline/lessons.h"
#include "lib/elf/image.h"
#include "timeline/tasks.h"

static uint32_t file_of(const struct map *map)
{
	const struct elf_image *image = map->object;

	if (image == &elf_kernel_page)
		return UNWIND_KERNEL_PAGE;
	/* Rules are kept by 32-bit offsets, so those further into a file would have twins. */
	if (!image || !image->nr_parts || map->offset + (map->end - map->start) > UINT32_MAX)
		return UNWIND_NO_FILE;
	return image->parts[0].id < UNWIND_KERNEL_PAGE ? image->parts[0].id : UNWIND_NO_FILE;
}

static bool find_place(void *process, uint32_t address, struct unwind_place *place)
{
	const struct map *map = maps_find(&((struct process *)process)->maps, address);

	if (!map || map->end > UINT32_MAX)
		return false;
	*place = (struct unwind_place){ map->start, map->end, map->offset, file_of(map) };
	return true;
}

struct unwind_teacher *teacher_new(void (*hand_in)(void *context, const struct unwind_lesson *),
				   void *context)
{
	struct unwind_teacher *teacher = xcalloc(1, sizeof(*teacher));

	teacher->place = find_place;
	teacher->hand_in = hand_in;
	teacher->context = context;
	return teacher;
}
