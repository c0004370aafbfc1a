// SPDX-License-Identifier: GPL-2.0
/* How large a difference between two recordings chance can explain. */
#include <math.h>

#include "profile/compare.h"

/* How often two recordings of the same thing may show any change at all. */
#define FALSE_ALARMS 0.01
/* Something with fewer samples than this cannot differ by the least number of deviations. */
#define FEWEST_SAMPLES 7

/* A wait is timed, not sampled, so even a single one has changed if it differs by this much. */
#define WAIT_SHARE 0.1
#define WAIT_SLACK (20 * NSEC_PER_MSEC)

/*
 * Samples arrive as in a Poisson process. The variance is estimated from each side alone and from
 * both together, since each way is too low when the shorter or the longer side has few samples.
 */
double change_variance(const struct change *change, double scale)
{
	double first = change->recorded[BEFORE].squares, second = change->recorded[AFTER].squares;
	double apart = scale * scale * first + second, together = scale * (first + second);

	return apart > together ? apart : together;
}

/* Changes with the same two weights are nearly always of the same samples. */
static void count_test(struct table *tests, const struct change *change)
{
	uint64_t weights[NR_SIDES];

	if (change->recorded[BEFORE].count + change->recorded[AFTER].count < FEWEST_SAMPLES)
		return;
	for (int side = 0; side < NR_SIDES; side++)
		memcpy(&weights[side], &change->recorded[side].weight, sizeof(*weights));
	table_get(tests, weights[BEFORE], weights[AFTER], sizeof(struct key));
}

static void count_tests(struct table *tests, const struct table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct compared *compared = table->entries[i];

		count_test(tests, &compared->self);
		count_test(tests, &compared->total);
	}
}

/* Bonferroni's correction: each thing that is compared is another chance of a false alarm. */
void choose_deviations(struct comparison *comparison)
{
	struct table tests = {};

	for (size_t i = 0; i < comparison->nr_views; i++) {
		count_test(&tests, &comparison->views[i].all);
		count_tests(&tests, &comparison->views[i].stacks);
		count_tests(&tests, &comparison->views[i].functions);
	}
	comparison->deviations = 0;
	while (erfc(comparison->deviations / M_SQRT2) * (tests.count ?: 1) > FALSE_ALARMS)
		comparison->deviations += 0.01;
	table_clear(&tests);
}

void judge_change(const struct comparison *comparison, const struct view *view,
		  struct change *change)
{
	change->before = comparison->scale * change->recorded[BEFORE].weight;
	change->after = change->recorded[AFTER].weight;
	change->noise = comparison->deviations * sqrt(change_variance(change, comparison->scale));
	if (view->event->kind == EVENT_WAITS)
		change->noise = fmin(change->noise,
				     WAIT_SHARE * fmin(change->before, change->after) + WAIT_SLACK);
}
