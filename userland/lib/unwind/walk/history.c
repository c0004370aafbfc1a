// SPDX-License-Identifier: MIT
/* Uses a thread's last whole stack to shorten the next walk, or to finish one that was cut. */
#include "lib/unwind/walk/history.h"

#define BYTES_PER_FRAME (sizeof(struct unwind_frame) + sizeof(uint32_t))
#define MAX_CAPACITY (1u << 20)

/* A later, deeper sample overlaps this one at its inner end, so only that end is marked. */
#define MARKED_FRAMES 8
#define MARKED_WORDS 4

/* A stack that keeps changing is still remembered this often, in case it settles. */
#define RETRY_INTERVAL 16

size_t unwind_history_size(uint32_t max_frames)
{
	return sizeof(struct unwind_history) + max_frames * BYTES_PER_FRAME;
}

struct unwind_history *unwind_history_init(void *memory, size_t size)
{
	struct unwind_history *history = memory;
	uint32_t capacity = 0;

	/* Bit by bit, because ARMv5 would divide in libgcc. */
	for (uint32_t bit = MAX_CAPACITY; bit; bit /= 2)
		if (unwind_history_size(capacity + bit) <= size)
			capacity += bit;
	if (!history || !capacity)
		return NULL;
	history->capacity = capacity;
	history->space = 0;
	history->first = capacity;
	history->marks = (uint32_t *)&history->frames[capacity];
	return history;
}

static inline ALWAYS_INLINE bool is_in_place(uintptr_t below, const struct unwind_frame *frame)
{
	return *(const target_u32 *)(below + frame->sp) == frame->pc;
}

/*
 * A plain rule depends on nothing but the frame's address, and reads the word below the caller's
 * SP. If those words are unchanged, so is the walk.
 */
uint32_t unwind_history_unchanged(struct unwind_history *history, uint32_t space,
				  const struct unwind_range *stack)
{
	const struct unwind_frame *frame = &history->frames[history->capacity - 1], *innermost;
	uintptr_t below = (uintptr_t)stack->bytes - stack->start - 4;
	uint32_t floor = stack->start;

	if (history->space != space) {
		history->space = space;
		history->first = history->capacity;
		history->plain = history->capacity;
		history->doubt = 0;
		history->unrecorded = 0;
	}
	if (history->plain >= history->capacity || frame->sp & 3 ||
	    !range_has(stack, frame->sp - 4, 4))
		return history->capacity;
	innermost = &history->frames[history->plain];
	while (innermost->sp < floor && innermost != frame)
		innermost++;
	while (frame - innermost >= 4 && is_in_place(below, frame) &&
	       is_in_place(below, frame - 1) && is_in_place(below, frame - 2) &&
	       is_in_place(below, frame - 3))
		frame -= 4;
	while (frame != innermost && is_in_place(below, frame))
		frame--;
	return (uint32_t)(frame - history->frames);
}

/* A callee saves its caller's registers just below the return address, and leaves them there. */
static uint32_t mark_of(const struct walked *walked, uint32_t index)
{
	const struct unwind_frame *frame = &walked->frames[index];
	uint32_t hash = 0, size;
	const target_u32 *word;

	if (!index || unwind_frame_is_exact(frame))
		return 0;
	size = frame->sp - unwind_frame_sp(frame - 1);
	if (size > 4 * (MARKED_WORDS + 1))
		size = 4 * (MARKED_WORDS + 1);
	if (size < 8 || (size | frame->sp) & 3 || !range_has(walked->stack, frame->sp - size, size))
		return 0;
	word = range_bytes(walked->stack, frame->sp - size);
	for (; size > 4; size -= 4)
		hash = (hash + *word++) * 0x9e3779b1u;
	return hash | 1;
}

static bool same_frame(const struct unwind_frame *a, const struct unwind_frame *b)
{
	return a->pc == b->pc && a->sp == b->sp;
}

static uint32_t find_frame(const struct unwind_history *history, const struct unwind_frame *frame)
{
	uint32_t low = history->first, high = history->capacity;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (history->frames[middle].sp < frame->sp)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < history->capacity && same_frame(&history->frames[low], frame))
		return low;
	return history->capacity;
}

/* The two stacks must share their frames at the cut, and the saved registers of one of them. */
uint32_t unwind_history_join(const struct unwind_history *history, const struct walked *walked)
{
	uint32_t ours = walked->count - 1, anchor = find_frame(history, &walked->frames[ours]);

	if (anchor == history->capacity || walked->frames[ours].sp < history->doubt)
		return history->capacity;
	for (uint32_t theirs = anchor; same_frame(&walked->frames[ours], &history->frames[theirs]);
	     ours--, theirs--) {
		if (history->marks[theirs] && history->marks[theirs] == mark_of(walked, ours))
			return anchor + 1;
		if (!ours || theirs == history->first)
			break;
	}
	return history->capacity;
}

/* If these frames would have been joined to other callers, no join down here can be trusted. */
static void look_for_doubt(struct unwind_history *history, const struct walked *walked,
			   uint32_t changed)
{
	for (uint32_t ours = 2; ours + 1 < changed && ours <= MARKED_FRAMES; ours *= 4) {
		uint32_t theirs = find_frame(history, &walked->frames[ours]);

		if (theirs != history->capacity && history->marks[theirs] &&
		    history->marks[theirs] == mark_of(walked, ours) &&
		    walked->frames[changed - 1].sp > history->doubt)
			history->doubt = walked->frames[changed - 1].sp;
	}
}

/* How many of the walked frames differ from the history's before rest, or lie inside one that does. */
static uint32_t count_changed(const struct unwind_history *history, const struct walked *walked,
			      uint32_t rest)
{
	const struct unwind_frame *ours = walked->frames + walked->count,
				  *theirs = history->frames + rest;
	uint32_t known = rest > history->first ? rest - history->first : 0;
	const struct unwind_frame *stop = known < walked->count ? ours - known : walked->frames;

	while (ours != stop && same_frame(ours - 1, --theirs))
		ours--;
	return (uint32_t)(ours - walked->frames);
}

void unwind_history_record(struct unwind_history *history, const struct walked *walked,
			   uint32_t rest, bool joined)
{
	uint32_t count = walked->count, first = rest - count, changed, *marks;

	if (count > rest) {
		history->first = history->capacity;
		history->plain = history->capacity;
		return;
	}
	if (walked->shallow && count > history->capacity - rest + MARKED_FRAMES &&
	    history->unrecorded++ % RETRY_INTERVAL) {
		history->first = rest;
		history->plain = history->plain > rest ? history->plain : rest;
		return;
	}
	changed = count_changed(history, walked, rest);
	if (!joined && !walked->shallow && changed > MARKED_FRAMES)
		look_for_doubt(history, walked, changed);
	if (history->plain <= rest || rest == history->capacity)
		history->plain = first + walked->plain;
	history->first = first;
	marks = &history->marks[first];
	copy_frames(&history->frames[first], walked->frames, changed);
	for (uint32_t *mark = marks + changed; mark != marks;)
		*--mark = 0;
	for (uint32_t i = 1; i < count && (joined || i <= MARKED_FRAMES); i++)
		marks[i] = mark_of(walked, i);
}

void unwind_history_inherit(struct unwind_history *child, const struct unwind_history *parent,
			    uint32_t parent_space, uint32_t child_space)
{
	uint32_t count = parent->capacity - parent->first, first = child->capacity - count;

	if (parent->space != parent_space || count > child->capacity)
		return;
	child->space = child_space;
	child->first = first;
	child->plain = first + (parent->plain - parent->first);
	child->doubt = parent->doubt;
	child->unrecorded = 0;
	copy_frames(&child->frames[first], &parent->frames[parent->first], count);
	for (uint32_t i = 0; i < count; i++)
		child->marks[first + i] = parent->marks[parent->first + i];
}
