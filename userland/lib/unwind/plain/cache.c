// SPDX-License-Identifier: MIT
#include "lib/unwind/plain/cache.h"

#define WAYS 4
#define MAX_BYTES (64u << 20)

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
	uint32_t i;

	/* Only what was written, so that untouched pages stay so. */
	for (i = 0; i <= cache->mask / sizeof(struct cache_entry); i++)
		if (cache->entries[i].tag)
			cache->entries[i].tag = 0;
}

static struct cache_entry *other_way(const struct cache *cache, struct cache_entry *home,
				     uint32_t way)
{
	return &cache->entries[(uint32_t)(home - cache->entries) ^ way];
}

const struct cache_entry *unwind_cache_find(struct cache *cache, uint32_t address, uint32_t tag)
{
	struct cache_entry *home = cache_home(cache->entries, cache->mask, address, tag);
	uint32_t way;

	if (home->address == address && home->tag == tag)
		return home;
	for (way = 1; way < WAYS; way++) {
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

const struct cache_entry *unwind_cache_peek(const struct cache *cache, uint32_t address,
					    uint32_t tag)
{
	struct cache_entry *home = cache_home(cache->entries, cache->mask, address, tag);
	uint32_t way;

	for (way = 0; way < WAYS; way++) {
		const struct cache_entry *entry = other_way(cache, home, way);

		if (entry->address == address && entry->tag == tag)
			return entry;
	}
	return NULL;
}

struct cache_entry *unwind_cache_add(struct cache *cache, uint32_t address, uint32_t tag)
{
	struct cache_entry *home = cache_home(cache->entries, cache->mask, address, tag);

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

/* How far below the caller's SP a word is saved, if a byte can say so; else 0. */
static inline ALWAYS_INLINE uint32_t depth_of(const struct rule *rule, uint32_t value)
{
	uint32_t depth = (uint32_t)(value_offset(rule->sp) - value_offset(value));
	bool saved = value_load(rule->sp & 0xff) == (value & 0xff) && value & VALUE_MEMORY;

	return saved && depth <= MAX_DEPTH && !(depth & 3) ? depth : 0;
}

void unwind_cache_prepare(struct cache_entry *entry)
{
	struct rule *rule = &entry->as.rule;
	uint32_t base = value_base(rule->sp), deepest;

	if (rule->kind != RULE_STEP || rule->flags & RULE_MAY_BE_STALE ||
	    (base != SP && base != R7 && base != R11))
		return;
	rule->r7_depth = (uint8_t)depth_of(rule, rule->r7);
	rule->r11_depth = (uint8_t)depth_of(rule, rule->r11);
	if ((!rule->r7_depth && rule->r7 != value_of(R7)) ||
	    (!rule->r11_depth && rule->r11 != value_of(R11)))
		return;
	rule->pc_depth = (uint8_t)depth_of(rule, rule->pc);
	deepest = rule->r7_depth > rule->r11_depth ? rule->r7_depth : rule->r11_depth;
	deepest = rule->pc_depth > deepest ? rule->pc_depth : deepest;
	if (!rule->pc_depth || value_offset(rule->sp) & 3)
		return;
	if (base == SP && rule->pc_depth == 4 && value_offset(rule->sp) >= (int32_t)deepest)
		entry->plain_size = (uint32_t)value_offset(rule->sp);
	else
		entry->plain_size = framed_size(base, deepest);
}
