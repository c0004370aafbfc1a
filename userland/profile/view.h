/* SPDX-License-Identifier: GPL-2.0 */
/* One way to weigh an event's samples, and sums of weights. */
#ifndef PROFILE_VIEW_H
#define PROFILE_VIEW_H

#include "profile/profile.h"

struct view {
	const char *name;
	const struct event *event;
	const char *unit; /* "nanoseconds", "count" or "pages" */
	const struct trace_field *weight; /* or the period */
	/* A last frame that tells samples apart: a field's value, or the mapping. */
	const struct trace_field *split;
	bool split_by_mapping;
};

/* The event by its period. */
struct view view_of(const struct event *event);

/* A fault event by time, with each stack ending in the outcome. */
struct view view_of_fault_time(const struct event *event);

static inline bool view_is_time(const struct view *view)
{
	return !strcmp(view->unit, "nanoseconds");
}

uint64_t view_weight(const struct view *view, const struct sample *sample);

/* The frame that the view adds to the sample's stack, or NULL; and the stack with it. */
const struct frame *view_tag(const struct view *view, const struct sample *sample);
struct stack *view_stack(const struct view *view, const struct sample *sample);

/*
 * The part of a stack that ends in the function whose own weight it is. That is the innermost, but
 * every wait or tracepoint ends in the same kernel code, so there it is the innermost user function.
 */
const struct stack *view_owner(const struct view *view, const struct stack *stack);

/* The samples that have something in common. */
struct tally {
	struct key key;
	uint64_t weight;
	uint64_t count;
	uint64_t idle_weight;
	uint32_t rank; /* in order of first sight */
	bool tagged; /* its stack ends in a wait's reason, or in the view's tag */
	struct stack *stack;
	const char *name;
};

struct tally *tally_add(struct table *tallies, uint64_t first, uint64_t second, uint64_t weight);

/* Adds a sample under its stack and the first number. The tally's name is that of its thread. */
void tally_stack(struct table *tallies, uint64_t first, const struct view *view,
		 const struct sample *sample);

static inline bool tally_is_idle(const struct tally *tally)
{
	return tally->idle_weight > tally->weight / 2;
}

/* Puts the heaviest first. */
void tally_sort(struct table *tallies);

#endif
