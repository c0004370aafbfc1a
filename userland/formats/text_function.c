// SPDX-License-Identifier: GPL-2.0
/* The text report of one function: its samples by source line, or else by instruction. */
#include "formats/text.h"
#include "symbols/detail.h"

/* A line or an address. A sample counts once in it, however often recursion passes through it. */
struct row {
	struct key key;
	const struct frame *frame;
	uint64_t total, self;
	uint64_t last_sample;
};

struct listing {
	const struct view *view;
	struct table rows;
	uint64_t nr_samples;
	uint64_t all, in_function; /* weights */
};

struct listings {
	struct listing *all;
	size_t count;
};

static void add_to_listing(struct listing *listing, const struct sample *sample)
{
	uint64_t weight = view_weight(listing->view, sample);
	bool innermost = true, found = false;

	listing->nr_samples++;
	for (const struct stack *stack = sample->stack; stack; stack = stack->caller) {
		const struct frame *frame = stack->frame;

		if (frame->function == wanted_detail.function && frame->kind != FRAME_TAG &&
		    frame->kind != FRAME_LABEL) {
			struct row *row = table_get(&listing->rows,
						    (uintptr_t)(frame->file ?: frame->library),
						    frame->position, sizeof(*row));

			row->frame = frame;
			row->self += innermost ? weight : 0;
			row->total += row->last_sample == listing->nr_samples ? 0 : weight;
			row->last_sample = listing->nr_samples;
			found = true;
		}
		innermost = innermost && frame->kind == FRAME_TAG;
	}
	listing->all += weight;
	listing->in_function += found ? weight : 0;
}

static void add_sample(void *context, struct event *event, const struct sample *sample)
{
	const struct listings *listings = context;

	for (size_t i = 0; i < listings->count; i++)
		if (listings->all[i].view->event == event)
			add_to_listing(&listings->all[i], sample);
}

/* Lines come before addresses, and each in their order in the file. */
static int compare_rows(const void *left, const void *right)
{
	const struct frame *a = (*(const struct row *const *)left)->frame;
	const struct frame *b = (*(const struct row *const *)right)->frame;
	int order = compare_numbers(!a->file, !b->file);

	order = order ?: strcmp(a->file ?: a->library, b->file ?: b->library);
	return order ?: compare_numbers(a->position, b->position);
}

static void print_listing(const struct report *report, struct listing *listing)
{
	const struct view *view = listing->view;

	print_heading(report, "%s in %s: %s of %s", view_title(view), wanted_detail.function,
		      weight_text(report, view, listing->in_function),
		      weight_text(report, view, listing->all));
	fprintf(report->out, "%19s %12s  %s\n", "total", "self", "line or address");
	sort(listing->rows.entries, listing->rows.count, sizeof(void *), compare_rows);
	for (size_t i = 0; i < listing->rows.count; i++) {
		const struct row *row = listing->rows.entries[i];
		const struct frame *frame = row->frame;

		fprintf(report->out, "%5.1f%% %12s %12s  ",
			100.0 * row->total / listing->in_function,
			weight_text(report, view, row->total),
			row->self ? weight_text(report, view, row->self) : "-");
		if (frame->file)
			fprintf(report->out, "%s:%u\n", frame->file, frame->position);
		else if (*frame->library)
			fprintf(report->out, "0x%x  (%s)\n", frame->position,
				lbasename(frame->library));
		else
			fprintf(report->out, "0x%x\n", frame->position);
	}
}

void write_function(const struct report *report)
{
	struct listings listings = {};
	bool found = false;

	for (size_t i = 0; i < report->nr_views; i++)
		APPEND(listings.all, listings.count)->view = &report->views[i];
	profile_load(report->profile, &(struct listener){ add_sample, .context = &listings });
	for (size_t i = 0; i < listings.count; i++)
		found = found || listings.all[i].in_function;
	if (!found) {
		const char *const *notes;

		for (size_t i = 0, count = get_notes(&notes); i < count; i++)
			warnx("%s", notes[i]);
		errx(1,
		     "no sample is in a function named '%s': spell it as the report does, without parameters",
		     wanted_detail.function);
	}

	print_outline(report);
	for (size_t i = 0; i < listings.count; i++) {
		if (listings.all[i].in_function)
			print_listing(report, &listings.all[i]);
		table_clear(&listings.all[i].rows);
	}
	free(listings.all);
}
