// SPDX-License-Identifier: MIT
#include "lib/sys/sys.h"
#include "sampler/code_map.h"

#define LIFETIME NSEC_PER_SEC
/* Doubts may take this part of the time. */
#define DOUBTS_PART 32

/* The kernel's page of helpers lies above, and is not always listed. */
#define USER_END 0xffff0000u

static struct elf_image no_image;
const struct code_file generated_file = { &no_image, .path = ANONYMOUS_PATH };

struct layout_entry *code_map_find(struct code_map *map, uint32_t address)
{
	size_t below = COUNT_WHILE(i, map->nr_ranges, map->ranges[i].placement.end <= address);

	return below < map->nr_ranges && map->ranges[below].placement.start <= address ?
		       &map->ranges[below] :
		       NULL;
}

static bool add_range(const struct perfdata_mapping *mapping, void *context)
{
	struct code_map *map = context;

	if (mapping->start >= USER_END ||
	    (mapping->executable && map->nr_ranges == MAX_CODE_RANGES))
		return false;
	map->limit = mapping->start + mapping->size;
	if (mapping->executable)
		map->ranges[map->nr_ranges++] = (struct layout_entry){
			.placement = { mapping->start, map->limit,
				       .file = may_be_generated(mapping) ? &generated_file : NULL }
		};
	return true;
}

static void read_map(struct code_map *map, struct procmaps_buffer *buffer)
{
	map->time = clock_time(CLOCK_MONOTONIC);
	map->nr_ranges = 0;
	map->limit = 0;
	if (procmaps_visit(buffer, add_range, map))
		map->limit = USER_END;
	map->duration = clock_time(CLOCK_MONOTONIC) - map->time;
}

void code_map_update(struct code_map *map, struct procmaps_buffer *buffer, uint32_t pc)
{
	if (!map->time || clock_time(CLOCK_MONOTONIC) - map->time > LIFETIME ||
	    (pc < map->limit && !code_map_find(map, pc)))
		read_map(map, buffer);
}

bool code_map_renew(struct code_map *map, struct procmaps_buffer *buffer)
{
	if (clock_time(CLOCK_MONOTONIC) - map->time <= DOUBTS_PART * map->duration)
		return false;
	read_map(map, buffer);
	return true;
}
