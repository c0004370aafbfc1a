// SPDX-License-Identifier: GPL-2.0
/* Sums the samples of two recordings into one tree of stacks and one list of functions. */
#include <math.h>

#include "profile/compare.h"
#include "profile/listener.h"
#include "profile/matching.h"
#include "symbols/detail.h"

/* The lines of one recording, for each view, before their names are matched. */
struct reading {
	const struct comparison *comparison;
	enum side side;
	struct table *lines;
};

static struct compared_line *line_get(struct table *lines, const char *comm, struct stack *stack)
{
	struct compared_line *line =
		table_get(lines, (uintptr_t)comm, stack_id(stack), sizeof(*line));

	line->comm = comm;
	line->stack = stack;
	return line;
}

static void add_sample(void *context, struct event *event, const struct sample *sample)
{
	const struct reading *reading = context;

	for (size_t i = 0; i < reading->comparison->nr_views; i++) {
		const struct compared_view *pair = &reading->comparison->views[i];
		const struct view *view = reading->side == BEFORE ? pair->first_view : pair->view;
		struct amount *amount;
		double weight;

		if (view->event != event)
			continue;
		weight = view_weight(view, sample);
		amount = &line_get(&reading->lines[i], sample->comm, view_stack(view, sample))
				  ->change.recorded[reading->side];
		amount->weight += weight;
		amount->count++;
		amount->squares += weight * weight;
	}
}

static struct compared *function_get(struct compared_view *view, const struct frame *frame)
{
	struct compared *function = table_get(&view->functions, frame->id, 0, sizeof(*function));

	function->frame = frame;
	return function;
}

static struct compared *add_node(struct compared_view *view, struct compared *caller,
				 const struct frame *frame)
{
	struct stack *stack = stack_push(caller ? caller->stack : NULL, frame);
	struct compared *node = table_get(&view->stacks, stack->id, 0, sizeof(*node));

	if (node->stack)
		return node;
	*node = (struct compared){ node->key, frame, stack, .caller = caller };
	while (caller && caller->frame != frame)
		caller = caller->caller;
	if (!caller && frame->kind != FRAME_TAG)
		node->function = function_get(view, frame);
	return node;
}

static void add_line(struct compared_view *view, const char *comm, struct stack *stack,
		     const struct change *change)
{
	const struct frame *const *frames;
	size_t depth = stack_frames(stack, &frames);
	struct compared *node = NULL;

	for (size_t i = 0; i < depth; i++) {
		node = add_node(view, node, frames[i]);
		add_recorded(&node->total, change);
		if (node->function)
			add_recorded(&node->function->total, change);
		if (i + 1 < depth)
			continue;
		node->owner = function_get(view, view_owner(view->view, stack)->frame);
		add_recorded(&node->self, change);
		add_recorded(&node->owner->self, change);
		if (node->owner->frame->kind == FRAME_TAG)
			add_recorded(&node->owner->total, change);
	}
	add_recorded(&line_get(&view->lines, comm, stack)->change, change);
	add_recorded(&view->all, change);
}

static bool is_wanted(const struct stack *stack)
{
	while (stack && stack->frame->function != wanted_detail.function)
		stack = stack->caller;
	return stack || !wanted_detail.function;
}

/* Frees the reading's lines. */
static void add_reading(const struct reading *reading, struct matching *matching)
{
	for (size_t i = 0; i < reading->comparison->nr_views; i++) {
		for (size_t n = 0; n < reading->lines[i].count; n++) {
			const struct compared_line *line = reading->lines[i].entries[n];

			if (is_wanted(line->stack))
				add_line(&reading->comparison->views[i],
					 match_comm(matching, line->comm),
					 match_stack(matching, line->stack), &line->change);
		}
		table_clear(&reading->lines[i]);
	}
	free(reading->lines);
}

void comparison_load(struct comparison *comparison, const char *const paths[NR_SIDES])
{
	struct reading readings[NR_SIDES];
	struct matching matching;

	for (enum side side = BEFORE; side < NR_SIDES; side++) {
		readings[side] =
			(struct reading){ comparison, side,
					  xcalloc(comparison->nr_views, sizeof(struct table)) };
		jit_look_beside(paths[side]);
		profile_load(comparison->profiles[side],
			     &(struct listener){ add_sample, .context = &readings[side] });
	}
	matching = matching_new(comparison->profiles[BEFORE], comparison->profiles[AFTER]);
	/* In this order, a frame that both have is shown with the newer build's library. */
	add_reading(&readings[AFTER], &matching);
	add_reading(&readings[BEFORE], &matching);
	matching_free(&matching);
}

int compare_changes(const struct change *a, const struct change *b)
{
	/* Whole units, so that rounding does not decide between a rise and an equal fall. */
	double first = round(change_size(a)), second = round(change_size(b));

	if (is_noise(a) != is_noise(b))
		return is_noise(a) ? 1 : -1;
	if (first != second)
		return first < second ? 1 : -1;
	return compare_numbers(b->after > b->before, a->after > a->before);
}

static int compare_functions(const void *left, const void *right)
{
	const struct compared *a = *(void *const *)left, *b = *(void *const *)right;
	int order = compare_numbers(b->is_cause, a->is_cause);

	order = order ?: compare_changes(shown_change(a), shown_change(b));
	return order ?: strcmp(a->frame->name, b->frame->name);
}

static void judge_all(const struct comparison *comparison, const struct view *view,
		      const struct table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		struct compared *compared = table->entries[i];

		judge_change(comparison, view, &compared->self);
		judge_change(comparison, view, &compared->total);
	}
}

void comparison_judge(struct comparison *comparison)
{
	choose_deviations(comparison);
	for (size_t i = 0; i < comparison->nr_views; i++) {
		struct compared_view *view = &comparison->views[i];

		judge_change(comparison, view->view, &view->all);
		judge_all(comparison, view->view, &view->stacks);
		judge_all(comparison, view->view, &view->functions);
		for (size_t n = 0; n < view->lines.count; n++)
			judge_change(comparison, view->view,
				     &((struct compared_line *)view->lines.entries[n])->change);
		find_causes(comparison, view);
		sort(view->functions.entries, view->functions.count, sizeof(void *),
		     compare_functions);
	}
}
