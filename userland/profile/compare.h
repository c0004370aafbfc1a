/* SPDX-License-Identifier: GPL-2.0 */
/* What changed between two recordings, by function and by stack. docs/comparing.md has the rules. */
#ifndef PROFILE_COMPARE_H
#define PROFILE_COMPARE_H

#include "profile/view.h"

enum side { BEFORE, AFTER, NR_SIDES };

/* What one recording has of something. */
struct amount {
	double weight;
	double squares; /* the sum of the squares of the samples' weights, which gives the variance */
};

struct change {
	struct amount recorded[NR_SIDES];
	/* In the view's unit. The first is scaled, so the two can be subtracted. */
	double before, after;
	double noise; /* the largest difference that chance can explain */
};

static inline double change_size(const struct change *change)
{
	return change->after > change->before ? change->after - change->before :
						change->before - change->after;
}

static inline bool is_noise(const struct change *change)
{
	return change_size(change) <= change->noise;
}

/* A function or a stack. Its frames stand for all that have their names, in either build. */
struct compared {
	struct key key;
	const struct frame *frame; /* of a stack, the innermost */
	struct stack *stack; /* NULL for a function */
	struct compared *caller; /* of a stack, or NULL */
	struct change self, total;
	/* Of a function: it accounts for a change, by its total or else by itself. */
	bool is_cause, by_total;
};

struct compared_view {
	const struct view *view; /* the second recording's, for its name and unit */
	struct change all;
	struct table stacks; /* of struct compared: a tree, with each caller before its callees */
	struct table functions; /* of struct compared, with the largest change first */
	struct table lines; /* of struct compared_line */
};

/* The samples of the threads with one name that have one stack. */
struct compared_line {
	struct key key;
	const char *comm;
	struct stack *stack;
	struct change change;
};

struct comparison {
	struct profile *profiles[NR_SIDES];
	struct compared_view *views;
	size_t nr_views;
	double scale; /* by which the first recording's weights are multiplied */
	const char *scale_text; /* a sentence that gives the scale and the reason for it */
};

#endif
