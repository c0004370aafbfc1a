// SPDX-License-Identifier: GPL-2.0
/* The text report: the heaviest stacks, functions, mappings and field values of an event. */
#include <inttypes.h>

#include "formats/text.h"

/* Rows for each field of a tracepoint, of which there may be a dozen. */
#define FIELD_ROWS 5

static double percent(const struct section *section, uint64_t weight)
{
	return section->total ? 100.0 * weight / section->total : 0;
}

static const char *count_text(const struct view *view, uint64_t count)
{
	const char *noun = view->event->kind == EVENT_WAITS ? "wait" :
			   view->weight			    ? "event" :
							      NULL;

	if (view->event->kind == EVENT_FAULTS && view->weight)
		noun = "fault";
	return noun ? name_printf(", %" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s") : "";
}

/* Prints and clears the tallies. */
static void print_names(const struct section *section, const char *what, struct table *tallies,
			size_t rows)
{
	const struct report *report = section->report;

	tally_sort(tallies);
	if (tallies->count)
		print_heading(report, "%s by %s", section->title, what);
	for (size_t i = 0; i < tallies->count && i < rows; i++) {
		const struct tally *tally = tallies->entries[i];

		fprintf(report->out, "%5.1f%% %12s  %s%s\n", percent(section, tally->weight),
			weight_text(report, section->view, tally->weight), tally->name,
			count_text(section->view, tally->count));
	}
	if (tallies->count > rows)
		fprintf(report->out, "and %zu more\n", tallies->count - rows);
	table_clear(tallies);
}

static void print_field(const struct section *section, size_t index)
{
	const struct event *event = section->view->event;
	const struct trace_field *field = &event->fields[index];
	struct table *tallies = &section->fields[index];

	/* Integers are tallied as they are, and only those that are shown become text. */
	tally_sort(tallies);
	for (size_t i = 0; !field->is_array && i < tallies->count && i < FIELD_ROWS; i++) {
		struct tally *tally = tallies->entries[i];

		tally->name = integer_text(event, field, tally->key.first);
	}
	print_names(section, name_of(field->name), tallies,
		    min_u64(FIELD_ROWS, section->report->top));
}

/* With a tag, only the stacks that end in it. */
static void print_stacks(const struct section *section, const struct table *tallies,
			 const struct frame *only)
{
	const struct report *report = section->report;
	size_t rows = 0;

	/* Once for those that lead the list, and once more for the idle ones. */
	for (size_t i = 0; i < 2 * tallies->count && rows < report->top; i++) {
		const struct tally *tally =
			tallies->entries[i < tallies->count ? i : i - tallies->count];
		bool comes_last = tally_is_idle(tally) && !report->profile->filter.ranks_idle;
		const struct stack *stack = tally->stack;
		bool tagged = tally->tagged;

		if (comes_last != (i >= tallies->count) ||
		    (only && (!stack || stack->frame != only)))
			continue;
		if (!rows++)
			print_heading(report, "%s by stack%s%s", section->title, only ? ": " : "",
				      only ? only->name : "");
		fprintf(report->out, "\n%.1f%%  %s%s  %s%s%s%s\n", percent(section, tally->weight),
			weight_text(report, section->view, tally->weight),
			count_text(section->view, tally->count), tagged ? stack->frame->name : "",
			tagged ? "  " : "", tally->name, tally_is_idle(tally) ? "  (idle)" : "");
		print_stack(report, tagged ? stack->caller : stack, 8);
	}
}

const char *view_title(const struct view *view)
{
	switch (view->event->kind) {
	case EVENT_CLOCK:
		return name_printf("Time on the CPU (%s)", view->name);
	case EVENT_WAITS:
		return name_printf("Time off the CPU (%s)", view->name);
	case EVENT_COW:
		return view->weight ? view->name : name_printf("Pages copied (%s)", view->name);
	case EVENT_FAULTS:
		return view_is_time(view) ? "Time in faults" : view->name;
	default:
		return view->name;
	}
}

struct section section_new(const struct report *report, const struct view *view)
{
	return (struct section){ report, view, view_title(view),
				 .fields = xcalloc(view->event->nr_fields, sizeof(struct table)) };
}

static void add_name(struct table *tallies, const char *name, uint64_t weight)
{
	if (name)
		tally_add(tallies, (uintptr_t)name, 0, weight)->name = name;
}

void section_add(struct section *section, const struct sample *sample)
{
	const struct event *event = section->view->event;
	uint64_t weight = view_weight(section->view, sample);

	section->total += weight;
	for (size_t i = 0; event->kind != EVENT_COW && i < event->nr_fields; i++) {
		const struct trace_field *field = &event->fields[i];

		if (event->kind == EVENT_FAULTS && field != event_field(event, "outcome"))
			continue;
		if (field->is_array)
			add_name(&section->fields[i], sample_text(event, sample, field), weight);
		else
			tally_add(&section->fields[i], sample_integer(sample, field), 0, weight);
	}
	if (event->kind != EVENT_WAITS && event->recorded->type != PERF_TYPE_TRACEPOINT &&
	    sample->stack)
		add_name(&section->functions, sample->stack->frame->name, weight);
	add_name(&section->mappings, sample->mapping, weight);
	tally_stack(&section->stacks, (uintptr_t)sample->comm, section->view, sample);
}

void print_section(struct section *section)
{
	const struct report *report = section->report;
	const struct view *view = section->view;
	const struct event *event = view->event;
	bool by_outcome = event->kind == EVENT_FAULTS && !view->split_by_mapping &&
			  view->split == event_field(event, "outcome");

	if (event->nr_samples)
		print_heading(report, "%s: %s", section->title,
			      weight_text(report, view, section->total));
	for (size_t i = 0; i < event->nr_fields; i++)
		print_field(section, i);
	print_names(section, "innermost function", &section->functions, report->top);
	print_names(section, "mapping", &section->mappings, report->top);

	tally_sort(&section->stacks);
	if (by_outcome) {
		print_stacks(section, &section->stacks, frame_tag("major"));
		print_stacks(section, &section->stacks, frame_tag("minor"));
		print_stacks(section, &section->stacks, frame_tag("failed"));
	} else {
		print_stacks(section, &section->stacks, NULL);
	}
	table_clear(&section->stacks);
	free(section->fields);
}
