// SPDX-License-Identifier: MIT
#include "lib/unwind/plain/stretch.h"

/* As where one function ends and the next begins. A third rule replaces the second. */
#define RULES_PER_STRETCH 2

static uint32_t address_of(uint32_t pc, uint32_t index)
{
	return (pc / STRETCH_SIZE * RULES_PER_STRETCH + index) << 1 | (pc & THUMB);
}

static const struct cache_entry *entry_of(const struct cache *cache, uint32_t file, uint32_t pc,
					  uint32_t index)
{
	return unwind_cache_peek(cache, address_of(pc, index), cache_tag(file, KEY_STRETCH));
}

const struct rule *unwind_stretch_find(const struct cache *cache, uint32_t file, uint32_t pc)
{
	const struct cache_entry *entry;
	uint32_t index;

	for (index = 0; index < RULES_PER_STRETCH && (entry = entry_of(cache, file, pc, index));
	     index++)
		if (entry->plain_size & stretch_bit(pc))
			return &entry->as.rule;
	return NULL;
}

/* Also gives the index of the entry that has the rule, or is to have it. */
static uint32_t find_halfwords(const struct cache *cache, uint32_t file, uint32_t pc,
			       const struct rule *rule, uint32_t *index)
{
	for (*index = 0;; ++*index) {
		const struct cache_entry *entry = entry_of(cache, file, pc, *index);

		if (entry && rule_same_values(&entry->as.rule, rule))
			return entry->plain_size;
		if (!entry || *index == RULES_PER_STRETCH - 1)
			return 0;
	}
}

uint32_t unwind_stretch_halfwords(const struct cache *cache, uint32_t file, uint32_t pc,
				  const struct rule *rule)
{
	uint32_t index;

	return find_halfwords(cache, file, pc, rule, &index);
}

void unwind_stretch_add(struct cache *cache, uint32_t file, uint32_t pc, const struct rule *rule,
			uint32_t halfwords)
{
	uint32_t tag = cache_tag(file, KEY_STRETCH), index;
	struct cache_entry *entry;

	halfwords |= find_halfwords(cache, file, pc, rule, &index);
	/* An entry that is there comes to the front, where it is replaced and not doubled. */
	unwind_cache_find(cache, address_of(pc, index), tag);
	entry = unwind_cache_add(cache, address_of(pc, index), tag);
	entry->plain_size = halfwords;
	entry->as.rule = *rule;
	entry->as.rule.flags = 0;
}
