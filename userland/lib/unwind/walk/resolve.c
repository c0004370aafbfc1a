// SPDX-License-Identifier: MIT
/* A run-time address -> its rule, from the cache or else from its image. */
#include "lib/unwind/walk/resolve.h"
#include "lib/unwind/plain/stretch.h"

static bool find_mapping(const struct unwind_space *space, uint32_t address,
			 struct unwind_mapping *mapping)
{
	if (space->find(space->context, address, mapping))
		return true;
	unwind_kernel_page(HELPER_PAGE, mapping);
	return address >> 12 == HELPER_PAGE >> 12;
}

/* A call that never returns may be the last instruction of its mapping. */
static uint32_t address_inside(uint32_t address, bool is_return)
{
	return (address & ~THUMB) - (is_return && address & 0xffe ? 2 : 0);
}

static bool open_site(struct unwinder *unwinder, const struct unwind_mapping *mapping,
		      uint32_t address, bool is_return, struct site *site)
{
	site->explorer = &unwinder->explorer;
	site->cache = &unwinder->cache;
	site->image = mapping->image;
	site->code =
		image_segment(mapping->image, address_inside(address, is_return) - mapping->bias);
	site->pc = address - mapping->bias;
	site->is_return = is_return;
	site->conditions = (struct conditions){ 0, COND_NONE };
	return site->code;
}

bool unwind_locate(struct unwinder *unwinder, const struct unwind_space *space, uint32_t address,
		   bool is_return, struct site *site)
{
	struct unwind_mapping mapping;

	return find_mapping(space, address_inside(address, is_return), &mapping) &&
	       open_site(unwinder, &mapping, address, is_return, site);
}

static NOINLINE bool rule_from_image(struct unwinder *unwinder, const struct unwind_space *space,
				     uint32_t address, enum cache_key key, struct rule *rule)
{
	const struct cache_entry *entry;
	const struct rule *known;
	struct unwind_mapping mapping;
	struct site site;
	uint32_t tag;

	if (!find_mapping(space, address_inside(address, key == KEY_RETURN), &mapping))
		return false;
	if (unwind_rule_for_kernel_page(mapping.image, address, key == KEY_RETURN, rule))
		return true;
	if (!open_site(unwinder, &mapping, address, key == KEY_RETURN, &site))
		return false;
	tag = cache_tag(mapping.image->id, key);
	entry = unwind_cache_find(&unwinder->cache, site.pc, tag);
	known = entry ? &entry->as.rule : NULL;
	if (!known && key == KEY_EXACT)
		known = unwind_stretch_find(&unwinder->cache, mapping.image->id, site.pc);
	if (known) {
		*rule = *known;
		return true;
	}
	unwind_choose_rule(&site, key, rule);
	unwind_cache_add(&unwinder->cache, address - mapping.bias, tag)->as.rule = *rule;
	return true;
}

const struct rule *unwind_resolve(struct unwinder *unwinder, const struct unwind_space *space,
				  uint32_t address, enum cache_key key)
{
	uint32_t tag = cache_tag(space->id, key | KEY_IN_SPACE);
	const struct cache_entry *found = unwind_cache_find(&unwinder->cache, address, tag);
	struct cache_entry *entry;
	struct rule rule;

	if (found)
		return &found->as.rule;
	rule_set_frameless(&rule);
	rule.flags = 0;
	if (!rule_from_image(unwinder, space, address, key, &rule))
		return NULL;
	entry = unwind_cache_add(&unwinder->cache, address, tag);
	unwinder->last_new = address;
	entry->as.rule = rule;
	unwind_cache_prepare(entry);
	return &entry->as.rule;
}

struct unwinder *unwind_init(void *zeroed_memory, size_t size)
{
	struct unwinder *unwinder = zeroed_memory;
	size_t used = (sizeof(*unwinder) + 63) & ~(size_t)63;

	_Static_assert(sizeof(*unwinder) + 64 <= UNWIND_MIN_MEMORY / 2, "half is for the cache");
	_Static_assert(sizeof(struct cache_entry) == 32, "cache_home() shifts by the entry's size");
	if (!unwinder || size < UNWIND_MIN_MEMORY || (uintptr_t)unwinder & 7)
		return NULL;
	unwind_cache_init(&unwinder->cache, (uint8_t *)zeroed_memory + used, size - used);
	return unwinder;
}

void unwind_flush(struct unwinder *unwinder)
{
	unwind_cache_clear(&unwinder->cache);
}
