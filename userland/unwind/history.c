// SPDX-License-Identifier: MIT
/* Uses a thread's last whole stack to shorten the next walk, or to finish one that was cut. */
#include "history.h"

#define BYTES_PER_FRAME (sizeof(struct unwind_frame) + sizeof(uint32_t))
#define MAX_CAPACITY (1u << 20)

/* A later, deeper sample overlaps this one at its inner end, so only that end is marked. */
#define MARKED_FRAMES 8
#define MARKED_WORDS 4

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
	history->marks = (uint32_t *)&history->frames[capacity];
	return history;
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
	}
	if (history->plain >= history->capacity || frame->sp & 3 ||
	    !range_has(stack, frame->sp - 4, 4))
		return history->capacity;
	innermost = &history->frames[history->plain];
	while (innermost->sp < floor && innermost != frame)
		innermost++;
	while (frame != innermost && *(const target_u32 *)(below + frame->sp) == frame->pc)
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
	return low < history->capacity && same_frame(&history->frames[low], frame) ?
		       low :
		       history->capacity;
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
static void look_for_doubt(struct unwind_history *history, const struct walked *walked)
{
	for (uint32_t ours = 1; ours + 1 < walked->count && ours <= MARKED_FRAMES; ours *= 2) {
		uint32_t theirs = find_frame(history, &walked->frames[ours]), next = ours;

		if (theirs == history->capacity || !history->marks[theirs] ||
		    history->marks[theirs] != mark_of(walked, ours))
			continue;
		while (next < walked->count && theirs < history->capacity &&
		       same_frame(&walked->frames[next], &history->frames[theirs])) {
			next++;
			theirs++;
		}
		if (next < walked->count && walked->frames[next].sp > history->doubt)
			history->doubt = walked->frames[next].sp;
		return;
	}
}

void unwind_history_record(struct unwind_history *history, const struct walked *walked,
			   uint32_t rest, bool joined)
{
	uint32_t count = walked->count, first = rest - count,
		 marked = joined ? count : MARKED_FRAMES;

	if (count > rest) {
		history->first = history->capacity;
		history->plain = history->capacity;
		return;
	}
	if (!joined && count > MARKED_FRAMES)
		look_for_doubt(history, walked);
	if (history->plain <= rest || rest == history->capacity)
		history->plain = first + walked->plain;
	history->first = first;
	for (uint32_t i = 0; i < count; i++) {
		history->frames[first + i] = walked->frames[i];
		history->marks[first + i] = i <= marked ? mark_of(walked, i) : 0;
	}
}
