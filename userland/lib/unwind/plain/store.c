// SPDX-License-Identifier: MIT
#include "lib/unwind/plain/spaces.h"
#include "lib/unwind/plain/stretch.h"

#define MAX_STORE (16u << 20)

/* Half is for rules, and half for processes and the log of changes. */
struct unwind_store *unwind_store_init(void *zeroed_memory, size_t size)
{
	struct unwind_store *store = zeroed_memory;
	uint8_t *bytes = zeroed_memory;
	uint32_t nr_spaces = SPACE_WAYS;

	if (!store || size < UNWIND_MIN_STORE || size > MAX_STORE || size & (size - 1))
		return NULL;
	while (2 * nr_spaces * sizeof(struct space) <= size / 2 - sizeof(*store))
		nr_spaces *= 2;
	store->spaces = (struct space *)(store + 1);
	store->space_mask = nr_spaces - 1;
	unwind_cache_init(&store->rules, bytes + size / 2, size / 2);
	return store;
}

/* No id is used twice. When they run out, processes are left without rules. */
static void renew_id(struct unwind_store *store, struct space *space)
{
	space->id = store->last_id < MAX_ID ? ++store->last_id : 0;
}

/* Takes the place of the process that has gone longest without a walk, but not that of keep. */
static struct space *add_space(struct unwind_store *store, uint32_t pid, const struct space *keep)
{
	struct space *chosen = NULL;
	uint32_t way, now = store->nr_lessons;

	for (way = 0; way < SPACE_WAYS && (!chosen || chosen->id); way++) {
		struct space *space = space_way(store, pid, way);

		if (space != keep &&
		    (!chosen || !space->id || now - space->last_used > now - chosen->last_used))
			chosen = space;
	}
	chosen->pid = pid;
	chosen->last_used = now;
	chosen->nr_places = 0;
	renew_id(store, chosen);
	return chosen;
}

static void drop_places(struct unwind_store *store, struct space *space, uint32_t start,
			uint32_t end)
{
	uint32_t i, kept = 0;

	for (i = 0; i < space->nr_places; i++)
		if (space->places[i].end <= start || space->places[i].start >= end)
			space->places[kept++] = space->places[i];
	if (kept != space->nr_places)
		renew_id(store, space);
	space->nr_places = kept;
}

uint32_t unwind_store_epoch(const struct unwind_store *store)
{
	return store->nr_changes;
}

void unwind_store_remap(struct unwind_store *store, uint32_t pid, uint32_t start, uint32_t end)
{
	struct change *change = &store->changes[store->nr_changes++ % NR_CHANGES];
	struct space *space = find_space(store, pid);

	change->pid = pid;
	change->start = start;
	change->end = end;
	if (!space)
		return;
	drop_places(store, space, start, end);
	if (!space->nr_places)
		space->id = 0;
}

void unwind_store_fork(struct unwind_store *store, uint32_t parent, uint32_t pid)
{
	const struct space *from;
	struct space *space;

	unwind_store_remap(store, pid, 0, ~0u);
	from = find_space(store, parent);
	if (!from)
		return;
	space = add_space(store, pid, from);
	for (; space->nr_places < from->nr_places; space->nr_places++)
		space->places[space->nr_places] = from->places[space->nr_places];
}

static bool has_changed_since(const struct unwind_store *store, const struct unwind_lesson *lesson,
			      uint32_t start, uint32_t end)
{
	uint32_t epoch = lesson->epoch;

	if (store->nr_changes - epoch > NR_CHANGES)
		return true;
	for (; epoch != store->nr_changes; epoch++) {
		const struct change *change = &store->changes[epoch % NR_CHANGES];

		if (change->pid == lesson->owner && change->start < end && start < change->end)
			return true;
	}
	return false;
}

static bool is_same_place(const struct unwind_place *a, const struct unwind_place *b)
{
	return a && a->start == b->start && a->end == b->end && a->offset == b->offset &&
	       a->file == b->file;
}

static bool learn_place(struct unwind_store *store, const struct unwind_lesson *lesson)
{
	const struct unwind_place *place = &lesson->as.place;
	struct space *space = find_space(store, lesson->owner);

	if (place->start >= place->end || (place->start | place->end | place->offset) & 3 ||
	    place->file > MAX_ID)
		return false;
	if ((space && is_same_place(find_place(space, place->start), place)) ||
	    has_changed_since(store, lesson, place->start, place->end))
		return true;
	if (!space)
		space = add_space(store, lesson->owner, NULL);
	drop_places(store, space, place->start, place->end);
	if (space->nr_places == MAX_PLACES)
		drop_places(store, space, 0, ~0u);
	space->places[space->nr_places++] = *place;
	return true;
}

static bool learn_rule(struct unwind_store *store, const struct unwind_lesson *lesson)
{
	const struct unwind_file_rule *given = &lesson->as.rule;
	struct cache_entry *entry;

	if (lesson->owner - 1 >= MAX_ID || !unwind_rule_is_allowed(given))
		return false;
	entry = unwind_cache_add(&store->rules, given->offset,
				 cache_tag(lesson->owner, given->key));
	entry->as.rule.kind = given->kind & 0xf;
	entry->as.rule.flags = 0;
	entry->as.rule.sp = given->sp;
	entry->as.rule.pc = given->pc;
	entry->as.rule.r7 = given->r7;
	entry->as.rule.r11 = given->r11;
	unwind_cache_prepare(entry);
	return true;
}

static bool learn_stretch(struct unwind_store *store, const struct unwind_lesson *lesson)
{
	const struct unwind_file_stretch *given = &lesson->as.stretch;
	struct rule rule = { given->sp, given->pc, given->r7, given->r11, RULE_STEP, 0, 0, 0, 0 };
	struct unwind_file_rule each = { 0,	  KEY_EXACT, RULE_STEP, rule.sp,
					 rule.pc, rule.r7,   rule.r11 };

	if (lesson->owner - 1 >= MAX_ID || !unwind_rule_is_allowed(&each))
		return false;
	unwind_stretch_add(&store->rules, lesson->owner, given->offset, &rule, given->halfwords);
	return true;
}

/* Only a change to a place renews the space's id, so the lesson must rest on places alone. */
static bool rests_on_place(const struct unwind_store *store, const struct unwind_lesson *lesson,
			   const struct space *space, uint32_t address)
{
	return find_place(space, address) &&
	       !has_changed_since(store, lesson, address, address + 1);
}

static bool learn_start(struct unwind_store *store, const struct unwind_lesson *lesson)
{
	const struct unwind_start *start = &lesson->as.start;
	const struct space *space = find_space(store, lesson->owner);
	struct cache_entry *entry;

	if (start->sp & 3)
		return false;
	if (!space || !rests_on_place(store, lesson, space, start->inner) ||
	    (start->pc && !start->sp && !rests_on_place(store, lesson, space, start->pc)))
		return true;
	entry = unwind_cache_add(&store->rules, start->inner,
				 cache_tag(space->id, KEY_START | KEY_IN_SPACE));
	entry->as.words[0] = start->pc;
	entry->as.words[1] = start->sp;
	return true;
}

bool unwind_store_learn(struct unwind_store *store, const struct unwind_lesson *lesson)
{
	store->nr_lessons++;
	switch (lesson->type) {
	case UNWIND_LESSON_RULE:
		return learn_rule(store, lesson);
	case UNWIND_LESSON_STRETCH:
		return learn_stretch(store, lesson);
	case UNWIND_LESSON_PLACE:
		return learn_place(store, lesson);
	case UNWIND_LESSON_START:
		return learn_start(store, lesson);
	default:
		return false;
	}
}
