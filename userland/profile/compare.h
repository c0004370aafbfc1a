/* SPDX-License-Identifier: GPL-2.0 */
/* What changed between two recordings, by function and by stack. docs/comparing.md has the rules. */
#ifndef PROFILE_COMPARE_H
#define PROFILE_COMPARE_H

#include "profile/view.h"

enum side {
	BEFORE,
	AFTER,
	NR_SIDES
};

/* What one recording has of something. */
struct amount {
	double weight;
	double count; /* of samples */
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
	/* Of a stack: the function of its frame, unless that is a tag or a caller has it too. */
	struct compared *function;
	/* Of a stack with samples of its own: the function that they count towards. */
	struct compared *owner;
	/* Of a function: it accounts for a change, by its total or else by itself. */
	bool is_cause, by_total;
};

/* What a list of functions shows of one. */
static inline const struct change *shown_change(const struct compared *function)
{
	return function->by_total ? &function->total : &function->self;
}

static inline void add_recorded(struct change *to, const struct change *from)
{
	for (int side = 0; side < NR_SIDES; side++) {
		to->recorded[side].weight += from->recorded[side].weight;
		to->recorded[side].count += from->recorded[side].count;
		to->recorded[side].squares += from->recorded[side].squares;
	}
}

static inline bool has_samples(const struct change *change)
{
	return change->recorded[BEFORE].count || change->recorded[AFTER].count;
}

struct compared_view {
	const struct view *view; /* the second recording's, for its name and unit */
	const struct view *first_view;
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
	double deviations; /* how many standard deviations chance can explain */
};

enum scaling {
	SCALE_AUTO,
	SCALE_BY_LENGTH,
	SCALE_BY_FACTOR
};

static inline double profile_length(const struct profile *profile)
{
	return profile->to - profile->from;
}

/* compare.c */

/* The caller gives the profiles and each pair of views. This loads them, and makes the sums. */
void comparison_load(struct comparison *comparison, const char *const paths[NR_SIDES]);

/* Once the scale is set, this fills in the rest. */
void comparison_judge(struct comparison *comparison);

/* For lists: changes beyond noise come first, then the larger, then the one that grew. */
int compare_changes(const struct change *a, const struct change *b);

/* scale.c. The factor is used only with SCALE_BY_FACTOR. */
void choose_scale(struct comparison *comparison, enum scaling scaling, double factor);

/* noise.c */

/* Of the difference between the two sides, if nothing has changed. */
double change_variance(const struct change *change, double scale);
void choose_deviations(struct comparison *comparison);

/* Fills in what follows from the recorded amounts. */
void judge_change(const struct comparison *comparison, const struct view *view,
		  struct change *change);

/* causes.c */

/* Marks the few functions that between them account for the changes that are beyond noise. */
void find_causes(const struct comparison *comparison, struct compared_view *view);

#endif
