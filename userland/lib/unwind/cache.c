// SPDX-License-Identifier: MIT
#include "lib/unwind/cache.h"

#define WAYS 4
#define MAX_BYTES (64u << 20)

_Static_assert(sizeof(struct cache_entry) == 32, "cache_home() shifts by the entry's size");

void unwind_cache_init(struct cache *cache, void *memory, size_t size)
{
	uint32_t bytes = MAX_BYTES;

	while (bytes > size)
		bytes /= 2;
	cache->entries = memory;
	cache->mask = bytes - sizeof(struct cache_entry);
}

void unwind_cache_clear(struct cache *cache)
{
	/* Only what was written, so that untouched pages stay so. */
	for (uint32_t i = 0; i <= cache->mask / sizeof(struct cache_entry); i++)
		if (cache->entries[i].tag)
			cache->entries[i].tag = 0;
}

static struct cache_entry *other_way(struct cache *cache, struct cache_entry *home, uint32_t way)
{
	return &cache->entries[(uint32_t)(home - cache->entries) ^ way];
}

const struct cache_entry *unwind_cache_find(struct cache *cache, uint32_t address, uint32_t tag)
{
	struct cache_entry *home =
		cache_home(cache->entries, cache->mask, address, cache_salt(tag));

	if (home->address == address && home->tag == tag)
		return home;
	for (uint32_t way = 1; way < WAYS; way++) {
		struct cache_entry *entry = other_way(cache, home, way);

		if (entry->address == address && entry->tag == tag) {
			struct cache_entry found = *entry;

			*entry = *home;
			*home = found;
			return home;
		}
	}
	return NULL;
}

struct cache_entry *unwind_cache_add(struct cache *cache, uint32_t address, uint32_t tag)
{
	struct cache_entry *home =
		cache_home(cache->entries, cache->mask, address, cache_salt(tag));

	if (home->tag && (home->address != address || home->tag != tag)) {
		uint32_t way = 1;

		while (way < WAYS && other_way(cache, home, way)->tag)
			way++;
		if (way == WAYS)
			way = cache->evictions++ % WAYS;
		if (way)
			*other_way(cache, home, way) = *home;
	}
	home->address = address;
	home->tag = tag;
	home->plain_size = NOT_PLAIN;
	return home;
}
