// SPDX-License-Identifier: GPL-2.0
#include "timeline/maps.h"

static size_t first_ending_after(const struct maps *maps, uint64_t address)
{
	return COUNT_WHILE(i, maps->count, maps->sorted[i].end <= address);
}

const struct map *maps_find(const struct maps *maps, uint64_t address)
{
	size_t i = first_ending_after(maps, address);

	return i < maps->count && maps->sorted[i].start <= address ? &maps->sorted[i] : NULL;
}

static void unshare(struct maps *maps)
{
	size_t size = maps->count * sizeof(struct map);
	struct maps own = { size ? xmemdup(maps->sorted, size, size) : NULL, maps->count, NULL };

	maps_clear(maps);
	*maps = own;
}

bool maps_insert(struct maps *maps, struct map map)
{
	size_t first = first_ending_after(maps, map.start), after = first, nr = 0;
	struct map pieces[3];

	if (map.end <= map.start)
		return false;
	while (after < maps->count && maps->sorted[after].start < map.end)
		after++;

	if (after > first && maps->sorted[first].start < map.start) {
		pieces[nr] = maps->sorted[first];
		pieces[nr++].end = map.start;
	}
	pieces[nr++] = map;
	if (after > first && maps->sorted[after - 1].end > map.end) {
		pieces[nr] = maps->sorted[after - 1];
		pieces[nr].offset += map.end - pieces[nr].start;
		pieces[nr++].start = map.end;
	}

	if (maps->sharers)
		unshare(maps);
	maps->sorted = xrealloc(maps->sorted, (maps->count + 2) * sizeof(map));
	memmove(&maps->sorted[first + nr], &maps->sorted[after],
		(maps->count - after) * sizeof(map));
	memcpy(&maps->sorted[first], pieces, nr * sizeof(map));
	maps->count += nr - (after - first);
	return after > first;
}

void maps_copy(struct maps *to, struct maps *from)
{
	maps_clear(to);
	if (!from->sharers) {
		from->sharers = xmalloc(sizeof(*from->sharers));
		*from->sharers = 1;
	}
	++*from->sharers;
	*to = *from;
}

void maps_clear(struct maps *maps)
{
	if (!maps->sharers || !--*maps->sharers) {
		free(maps->sorted);
		free(maps->sharers);
	}
	*maps = (struct maps){};
}
