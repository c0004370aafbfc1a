/* SPDX-License-Identifier: MIT */
/*
 * One table holds every rule twice: under its image, where all processes find it, and under a
 * process's run-time address, where a walk finds it without asking which mapping that is.
 */
#ifndef UNWIND_CACHE_H
#define UNWIND_CACHE_H

#include "lib/unwind/plain/rule.h"

enum cache_key {
	KEY_RETURN, /* a return address */
	KEY_EXACT, /* an exact PC with its Thumb bit */
	KEY_ANY_MODE, /* an exact PC whose mode is not known */
	KEY_IF_TRUE, /* the two answers to RULE_EITHER_WAY */
	KEY_IF_FALSE,
	KEY_PROLOGUE, /* no rule: rule.pc is the last prologue before this address */
	KEY_LOOKALIKE, /* no rule: rule.pc says whether this call has a lookalike */
	KEY_CLONES, /* no rule: words are where threads start in the segment at this address */
	KEY_START, /* no rule: words are a doubtful return address from here, and its verdict */
	KEY_ARGUMENTS, /* no rule: the process's arguments lie just above this stack address */
	KEY_SAVED_AT_RETURN, /* no rule: places says where r4-r10 are saved */
	KEY_SAVED_AT_EXACT,
	KEY_FIRST_CALLER, /* no rule: words[0] follows the first call of this function */
	KEY_NEXT_CALLER, /* no rule: words[0] follows the next call with this one's callee */
	KEY_NEAR_CALL, /* no rule: rule.sp is a distance from LR at which this PC may still use it */
	KEY_STRETCH, /* see stretch.h: plain_size has a bit for each halfword that has the rule */
	KEY_IN_SPACE = 16, /* added to a key: a run-time address and a space's id */
	KEY_DISPATCHER = KEY_IN_SPACE | KEY_PROLOGUE, /* the frame of the callee, at its jumps */
	KEY_MISSED = 31, /* no rule: words[0] counts the live walks that stopped here */
};

#define NOT_PLAIN 0xffffffffu
#define MAX_DEPTH 255
#define FRAMED 0x80000000u

/* The plain_size of a rule that is not plain, but has its depths set. */
static inline ALWAYS_INLINE uint32_t framed_size(uint32_t base, uint32_t greatest_depth)
{
	return FRAMED | base << 8 | greatest_depth;
}

struct cache_entry {
	uint32_t address;
	uint32_t tag;
	/* The usual rule, ready to apply: SP grows by this, and the return address is just below. */
	uint32_t plain_size;
	union {
		struct rule rule;
		uint32_t words[4];
		uint16_t places[7];
	} as;
};

static inline uint32_t cached_plain_size(const struct rule *rule)
{
	const uint8_t *entry = (const uint8_t *)rule - offsetof(struct cache_entry, as);

	return ((const struct cache_entry *)entry)->plain_size;
}

static inline bool cached_rule_is_plain(const struct rule *rule)
{
	return cached_plain_size(rule) < FRAMED;
}

static inline bool cached_rule_is_prepared(const struct rule *rule)
{
	return cached_plain_size(rule) != NOT_PLAIN;
}

struct cache {
	struct cache_entry *entries;
	uint32_t mask; /* of byte offsets into entries */
	uint32_t evictions;
};

#define MAX_ID ((1u << 27) - 1)

/* Ids start at 1, so no tag matches zeroed memory. The factor is odd, so no two are the same. */
static inline ALWAYS_INLINE uint32_t cache_tag(uint32_t id, uint32_t key)
{
	return (id << 5 | key) * 0x9e3779b1u;
}

/* Where an entry is if it was the last of its set to be used. Nearby code never collides. */
static inline ALWAYS_INLINE struct cache_entry *
cache_home(struct cache_entry *entries, uint32_t mask, uint32_t address, uint32_t tag)
{
	return (struct cache_entry *)((uint8_t *)entries + ((address + (tag >> 10)) << 4 & mask));
}

/* Puts the common rules in the form that the walk's inner loops use. */
void unwind_cache_prepare(struct cache_entry *entry);

void unwind_cache_init(struct cache *cache, void *memory, size_t size);
void unwind_cache_clear(struct cache *cache);

/* Entries move: a pointer is good until the next call of either. */
const struct cache_entry *unwind_cache_find(struct cache *cache, uint32_t address, uint32_t tag);
struct cache_entry *unwind_cache_add(struct cache *cache, uint32_t address, uint32_t tag);

/* Moves nothing, so several readers may use it at once. */
const struct cache_entry *unwind_cache_peek(const struct cache *cache, uint32_t address,
					    uint32_t tag);

#endif
