// SPDX-License-Identifier: GPL-2.0
/*
 * A longer recording may hold more work, or the same work done more slowly. Only in the first case
 * do nearly all of its parts grow alike. So the scale is the one that leaves the least to explain.
 */
#include <math.h>

#include "profile/compare.h"

/* The most that one part counts against a scale, in squared deviations: that part has changed. */
#define CHANGED 6.25
/* A stack with this many samples is a part of its own. The others are summed by function. */
#define MANY_SAMPLES 100
#define SAME_LENGTH 0.02
/* How far the amount of work may differ from the length, because some function has changed. */
#define NEAR_LENGTH 0.25
#define SCALE_STEPS 50

struct part {
	struct key key;
	struct change change;
};

/* A wait or a fault that takes longer is not more work, so those are counted and not weighed. */
static struct change work_in(const struct view *view, struct change change)
{
	for (int side = 0; side < NR_SIDES; side++) {
		struct amount *amount = &change.recorded[side];

		if (view->event->kind == EVENT_WAITS || view->weight)
			*amount = (struct amount){ amount->count, amount->count, amount->count };
	}
	return change;
}

static struct table list_parts(const struct comparison *comparison)
{
	struct table parts = {};

	for (size_t i = 0; i < comparison->nr_views; i++) {
		const struct compared_view *view = &comparison->views[i];

		for (size_t n = 0; n < view->stacks.count; n++) {
			const struct compared *node = view->stacks.entries[n];
			struct change work = work_in(view->view, node->self);
			bool is_large = work.recorded[BEFORE].count + work.recorded[AFTER].count >=
					MANY_SAMPLES;
			struct part *part;

			if (!node->owner)
				continue;
			part = table_get(&parts, (uintptr_t)(is_large ? node : node->owner), 0,
					 sizeof(*part));
			add_recorded(&part->change, &work);
		}
	}
	return parts;
}

static double misfit(const struct change *change, double scale)
{
	double difference =
		change->recorded[AFTER].weight - scale * change->recorded[BEFORE].weight;

	return difference ?
		       fmin(CHANGED, difference * difference / change_variance(change, scale)) :
		       0;
}

static double total_misfit(const struct table *parts, double scale)
{
	double sum = 0;

	for (size_t i = 0; i < parts->count; i++)
		sum += misfit(&((const struct part *)parts->entries[i])->change, scale);
	return sum;
}

/* The ratio of the parts that agree with a scale, each in units of its own average sample. */
static double refine(const struct table *parts, double scale)
{
	double before = 0, after = 0;

	for (size_t i = 0; i < parts->count; i++) {
		const struct change *change = &((const struct part *)parts->entries[i])->change;
		const struct amount *first = &change->recorded[BEFORE];
		const struct amount *second = &change->recorded[AFTER];
		double squares = first->squares + second->squares;

		if (squares && misfit(change, scale) < CHANGED) {
			before += first->weight * (first->weight + second->weight) / squares;
			after += second->weight * (first->weight + second->weight) / squares;
		}
	}
	return before && after ? after / before : scale;
}

/* Of those near the ratio of the lengths. */
static double best_scale(const struct table *parts, double ratio)
{
	double best = ratio, least = total_misfit(parts, ratio);

	for (int step = -SCALE_STEPS; step <= SCALE_STEPS; step++) {
		double factor = 1 + NEAR_LENGTH * step / SCALE_STEPS;
		double sum = total_misfit(parts, ratio * factor);

		if (sum < least) {
			least = sum;
			best = ratio * factor;
		}
	}
	return refine(parts, best);
}

/* Rather than being stopped after some time. */
static bool ran_to_end(const struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_threads; i++)
		if (thread_is_shown(profile->threads[i]) &&
		    profile->threads[i]->died >= profile->to)
			return false;
	return profile->nr_threads && !profile->from;
}

/* The recorder's own options, such as the output's name, say nothing of the work. */
static bool is_same_command(const struct profile *before, const struct profile *after)
{
	const char *first = strstr(before->command, " -- "),
		   *second = strstr(after->command, " -- ");

	return !strcmp(first ?: before->command, second ?: after->command);
}

static void set_scale(struct comparison *comparison, double scale, const char *reason)
{
	comparison->scale = scale;
	comparison->scale_text = scale == 1 ?
					 name_printf("A is not scaled: %s.", reason) :
					 name_printf("A is multiplied by %.3f: %s.", scale, reason);
}

static void fit_scale(struct comparison *comparison, double ratio, bool ended)
{
	struct table parts = list_parts(comparison);
	double best = best_scale(&parts, ratio);
	/* Programs that ended probably did the same work, and others worked at the same rate. */
	double unscaled = total_misfit(&parts, 1) + (ended ? 0 : CHANGED / 3);
	double by_length = total_misfit(&parts, ratio) + (ended ? CHANGED + 1 : 0);
	double fitted = total_misfit(&parts, best) + (ended ? CHANGED + 2 : CHANGED / 2);

	if (unscaled <= by_length && unscaled <= fitted)
		set_scale(comparison, 1, "it seems to hold the same amount of work as B");
	else if (by_length <= fitted)
		set_scale(
			comparison, ratio,
			"that is the ratio of the lengths. If both did the same work, give --scale 1");
	else
		set_scale(
			comparison, best,
			"most functions differ by that. If both did the same work, give --scale 1");
	table_clear(&parts);
}

void choose_scale(struct comparison *comparison, enum scaling scaling, double factor)
{
	const struct profile *before = comparison->profiles[BEFORE];
	const struct profile *after = comparison->profiles[AFTER];
	bool ended = ran_to_end(before) && ran_to_end(after);
	double ratio;

	if (scaling == SCALE_BY_FACTOR) {
		set_scale(comparison, factor, "--scale says so");
		return;
	}
	if (!profile_length(before) || !profile_length(after)) {
		set_scale(comparison, 1, "a recording has no length");
		return;
	}
	ratio = profile_length(after) / profile_length(before);
	if (scaling == SCALE_BY_LENGTH)
		set_scale(comparison, ratio, "that is the ratio of the lengths");
	else if (ended && is_same_command(before, after))
		set_scale(comparison, 1, "both ran the same command to its end");
	else if (fabs(ratio - 1) < SAME_LENGTH)
		set_scale(comparison, 1, "it is as long as B");
	else
		fit_scale(comparison, ratio, ended);
}
