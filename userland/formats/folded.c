// SPDX-License-Identifier: GPL-2.0
/* "comm;outermost;...;innermost WEIGHT", as flamegraph.pl and speedscope read it. */
#include <inttypes.h>

#include "formats/diff.h"

static void put_name(const char *name, FILE *out)
{
	for (;;) {
		const char *end = strchrnul(name, ';');

		fwrite_unlocked(name, 1, end - name, out);
		if (!*end)
			return;
		fputs_unlocked("\\x3b", out);
		name = end + 1;
	}
}

struct sums {
	const struct report *report;
	struct table *by_view;
};

static void add_sample(void *context, struct event *event, const struct sample *sample)
{
	const struct sums *sums = context;

	for (size_t i = 0; i < sums->report->nr_views; i++)
		if (sums->report->views[i].event == event)
			tally_stack(&sums->by_view[i], (uintptr_t)sample->comm,
				    &sums->report->views[i], sample);
}

/* Of lines with one weight, those of an earlier view come first. */
static struct table sum_views(const struct report *report)
{
	struct sums sums = { report, xcalloc(report->nr_views + 1, sizeof(struct table)) };
	struct table all;

	profile_load(report->profile, &(struct listener){ add_sample, .context = &sums });
	all = sums.by_view[0];
	for (struct table *view = sums.by_view + 1; view < sums.by_view + report->nr_views;
	     view++) {
		for (size_t i = 0; i < view->count; i++) {
			const struct tally *part = view->entries[i];
			struct tally *sum =
				tally_add(&all, part->key.first, part->key.second, part->weight);

			sum->stack = part->stack;
			sum->name = part->name;
		}
		table_clear(view);
	}
	free(sums.by_view);
	return all;
}

static void put_stack(const char *comm, const struct stack *stack, FILE *out)
{
	const struct frame *const *frames;
	size_t depth = stack_frames(stack, &frames);

	put_name(comm, out);
	for (size_t level = 0; level < depth; level++) {
		putc_unlocked(';', out);
		put_name(frames[level]->name, out);
		if (frames[level]->kind == FRAME_KERNEL)
			fputs_unlocked("_[k]", out);
		else if (frames[level]->kind == FRAME_INLINED)
			fputs_unlocked("_[i]", out);
		else if (frames[level]->kind == FRAME_JAVA)
			fputs_unlocked("_[j]", out);
	}
}

void write_folded(const struct report *report)
{
	struct table tallies = sum_views(report);
	FILE *out = report->out;

	tally_sort(&tallies);
	for (size_t i = 0; i < tallies.count; i++) {
		const struct tally *tally = tallies.entries[i];

		put_stack(tally->name, tally->stack, out);
		fprintf(out, " %" PRIu64 "\n", tally->weight);
	}
	table_clear(&tallies);
}

static int compare_lines(const void *left, const void *right)
{
	const struct compared_line *a = *(void *const *)left, *b = *(void *const *)right;
	int order = compare_changes(&a->change, &b->change) ?: strcmp(a->comm, b->comm);

	return order ?: compare_numbers(stack_id(a->stack), stack_id(b->stack));
}

/* Each line ends in both weights, as difffolded.pl writes them. */
void write_diff_folded(const struct comparison *comparison, const struct report *report)
{
	FILE *out = report->out;
	struct table sums = {};

	for (size_t i = 0; i < comparison->nr_views; i++) {
		for (size_t n = 0; n < comparison->views[i].lines.count; n++) {
			const struct compared_line *line = comparison->views[i].lines.entries[n];
			struct compared_line *sum =
				table_get(&sums, line->key.first, line->key.second, sizeof(*sum));

			sum->comm = line->comm;
			sum->stack = line->stack;
			sum->change.before += line->change.before;
			sum->change.after += line->change.after;
		}
	}
	sort(sums.entries, sums.count, sizeof(void *), compare_lines);
	for (size_t i = 0; i < sums.count; i++) {
		const struct compared_line *sum = sums.entries[i];

		put_stack(sum->comm, sum->stack, out);
		fprintf(out, " %.0f %.0f\n", sum->change.before, sum->change.after);
	}
	table_clear(&sums);
}
