// SPDX-License-Identifier: MIT
/*
 * A function that was jumped to when its stack began saves whatever was in LR, like any other.
 * So a doubtful return address ends the walk as whole only if something else proves the start.
 */
#include "lib/unwind/rules/start.h"
#include "lib/unwind/walk/walk.h"

/* The words that entry code may push, and the pointers that a program may replace. */
#define MAX_MISFITS 8
#define MAX_VECTOR_WORDS 4096
#define MAX_STRING_DISTANCE (8u << 20)
#define MAX_AUXILIARY_ENTRIES 24
#define AT_PHENT 4
#define PROGRAM_HEADER_SIZE 32
#define MAX_STEPS_IN_FRAME 2000

static bool is_auxiliary_vector(const struct walk *walk, uint32_t at)
{
	for (uint32_t end = at + 8 * MAX_AUXILIARY_ENTRIES; at != end; at += 8) {
		uint32_t type = walk_stack_word(walk, at);

		if (type - 1 >= 64)
			break;
		if (type == AT_PHENT)
			return walk_stack_word(walk, at + 4) == PROGRAM_HEADER_SIZE;
	}
	return false;
}

/* The kernel starts a process with SP at argc, argv, envp and auxv, whose strings lie above. */
static NOINLINE bool is_below_arguments(const struct walk *walk, uint32_t sp)
{
	uint32_t tag = cache_tag(walk->request->space->id, KEY_ARGUMENTS | KEY_IN_SPACE);
	uint32_t misfits = 0, last = 1, word;

	if (unwind_cache_find(&walk->unwinder->cache, sp, tag))
		return true;
	for (uint32_t at = sp; at - sp < 4 * MAX_VECTOR_WORDS; at += 4, last = word) {
		if (unwind_read_stack(walk, at, &word) != GO_ON)
			break;
		if (!word || word - at < MAX_STRING_DISTANCE)
			continue;
		if (!last && is_auxiliary_vector(walk, at))
			return unwind_cache_add(&walk->unwinder->cache, sp, tag);
		if (++misfits > MAX_MISFITS)
			break;
	}
	return false;
}

bool unwind_is_first_sp(const struct walk *walk, uint32_t sp)
{
	uint32_t argc = walk_stack_word(walk, sp), end = 1;

	if (argc - 1 >= MAX_VECTOR_WORDS)
		return false;
	unwind_read_stack(walk, sp + 4 * argc + 4, &end);
	return !end && is_below_arguments(walk, sp);
}

/*
 * Entry code that makes a call is known by its code, and ends the walk itself. So any other frame
 * that claims the process's first SP comes from a stale LR, and can only lead into argv.
 */
bool unwind_drop_stale_frames(struct walk *walk, bool returned)
{
	struct unwind_frame *last = walk->next - 1;

	if (last != walk->interrupted && unwind_is_first_sp(walk, last->sp)) {
		walk->unwinder->refused_pc = last->pc;
		walk->unwinder->refused_sp = last->sp;
		walk->next = last;
		walk->plain = walk->plain < last ? walk->plain : last;
		return true;
	}
	return returned && unwind_is_first_sp(walk, walk->at.sp);
}

/* A coroutine that longjmp started has its own first instruction in LR. */
static bool is_entered_at(const struct site *site, uint32_t entry)
{
	return site->pc - entry < MAX_STEPS_IN_FRAME * 4 &&
	       unwind_is_reached_from(site, entry, MAX_STEPS_IN_FRAME);
}

/* The mode of an interrupted frame is not kept, but a path reaches it in the right one only. */
static bool holds_in_either_mode(bool (*test)(const struct site *, uint32_t), struct site *site,
				 uint32_t argument)
{
	if (test(site, argument))
		return true;
	site->pc ^= THUMB;
	return !site->is_return && test(site, argument);
}

static enum unwind_stop proved(bool is_start)
{
	return is_start ? UNWIND_WHOLE : UNWIND_BAD_RETURN;
}

static NOINLINE enum unwind_stop judge_code(const struct walk *walk, enum rule_kind kind)
{
	const struct unwind_frame *frame = walk->next - 1;
	uint32_t callee = 0, svc, address = 0;
	const struct unwind_image *image = NULL;
	enum handover handover = HANDOVER_NONE;
	struct site site;

	if (walk->at.pc && walk_locate(walk, walk->at.pc, true, &site)) {
		image = site.image;
		address = site.pc;
		if (unwind_follows_call(site.image, site.code, site.pc, &callee))
			handover = unwind_handover_of(site.code, callee, &svc);
	}
	if (!walk_locate(walk, frame->pc, !unwind_frame_is_exact(frame), &site))
		return UNWIND_BAD_RETURN;
	if (!walk->at.pc)
		return proved(holds_in_either_mode(unwind_is_started_by_clone, &site, 0));
	if (kind == RULE_NOT_A_RETURN)
		return proved(site.image == image &&
			      holds_in_either_mode(is_entered_at, &site, address));
	/* The loader's entry code calls only the loader, and then jumps to the program. */
	if (handover == HANDOVER_NONE)
		return site.image == image ? GO_ON : UNWIND_WHOLE;
	if (handover == HANDOVER_CLONE && site.image == image &&
	    holds_in_either_mode(unwind_is_started_by_clone, &site, svc))
		return UNWIND_WHOLE;
	if (site.image == image && site.pc - (callee & ~THUMB) < MAX_HANDOVER_SIZE &&
	    !site.is_return)
		return GO_ON;
	return proved(handover == HANDOVER_SWITCH);
}

enum unwind_stop unwind_judge_return(const struct walk *walk, const struct rule *rule)
{
	uint32_t tag = cache_tag(walk->request->space->id, KEY_START | KEY_IN_SPACE);
	enum rule_kind kind = rule ? rule->kind : RULE_NONE;
	uint32_t inner = walk->next[-1].pc;
	const struct cache_entry *found;
	struct cache_entry *entry;
	enum unwind_stop stop;

	if (kind == RULE_PLANTED || (!walk->at.pc && is_below_arguments(walk, walk->at.sp)))
		return UNWIND_WHOLE;
	if (walk->at.pc && !rule)
		return UNWIND_BAD_RETURN;
	found = unwind_cache_find(&walk->unwinder->cache, inner, tag);
	if (found && found->as.words[0] == walk->at.pc)
		return (enum unwind_stop)found->as.words[1];
	stop = judge_code(walk, kind);
	entry = unwind_cache_add(&walk->unwinder->cache, inner, tag);
	entry->as.words[0] = walk->at.pc;
	entry->as.words[1] = stop;
	return stop;
}
