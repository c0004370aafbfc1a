// SPDX-License-Identifier: GPL-2.0
/* The text report: its outline, and how it shows numbers and stacks. */
#include <inttypes.h>
#include <stdarg.h>

#include "formats/text.h"

#define LINE_WIDTH 100

const char *duration_text(uint64_t nanoseconds)
{
	double value = nanoseconds;

	if (nanoseconds >= 10 * NSEC_PER_SEC)
		return name_printf("%.2f s", value / NSEC_PER_SEC);
	if (nanoseconds >= NSEC_PER_MSEC)
		return name_printf("%.1f ms", value / NSEC_PER_MSEC);
	return name_printf("%.1f us", value / 1000);
}

const char *weight_text(const struct report *report, const struct view *view, uint64_t weight)
{
	if (view_is_time(view))
		return duration_text(weight);
	if (!strcmp(view->unit, "pages"))
		return name_printf("%" PRIu64 " page%s, %" PRIu64 " KiB", weight,
				   weight == 1 ? "" : "s",
				   weight * report->profile->reader.start->page_size / 1024);
	return name_printf("%" PRIu64, weight);
}

void print_heading(const struct report *report, const char *format, ...)
{
	va_list args;

	fputs("\n== ", report->out);
	va_start(args, format);
	vfprintf(report->out, format, args);
	va_end(args);
	fputs(" ==\n", report->out);
}

static const struct stack *print_kernel_frames(FILE *out, const struct stack *stack, int indent)
{
	int column = fprintf(out, "%*skernel: %s", indent, "", stack->frame->name);

	while ((stack = stack->caller) && stack->frame->kind == FRAME_KERNEL) {
		if (column + strlen(" < ") + strlen(stack->frame->name) > LINE_WIDTH)
			column = fprintf(out, "\n%*s", indent + (int)strlen("kernel:"), "") - 1;
		column += fprintf(out, " < %s", stack->frame->name);
	}
	fputc('\n', out);
	return stack;
}

static const struct stack *print_user_frame(FILE *out, const struct stack *stack, int indent)
{
	const struct frame *frame = stack->frame;
	const char *library = lbasename(frame->library);
	unsigned int repeats = 0;

	for (; stack && stack->frame == frame; stack = stack->caller)
		repeats++;
	fprintf(out, "%*s%s", indent, "", frame->name);
	if (frame->kind == FRAME_LABEL)
		fputs("  (label)", out);
	else if (frame->kind == FRAME_INLINED)
		fputs("  (inlined)", out);
	else if (frame->kind == FRAME_JAVA)
		fputs("  (Java)", out);
	else if (*library && !starts_with(frame->name, name_printf("%s+", library)))
		fprintf(out, "  (%s)", library);
	if (repeats > 1)
		fprintf(out, "  x%u", repeats);
	fputc('\n', out);
	return stack;
}

void print_stack(const struct report *report, const struct stack *stack, int indent)
{
	while (stack)
		stack = stack->frame->kind == FRAME_KERNEL ?
				print_kernel_frames(report->out, stack, indent) :
				print_user_frame(report->out, stack, indent);
}

static void print_title(const struct report *report)
{
	const struct profile *profile = report->profile;
	FILE *out = report->out;

	fprintf(out, "Recording of %s\n", profile->command);
	fprintf(out, "From %.3f s to %.3f s; %" PRIu64 " records lost\n",
		(double)profile->from / NSEC_PER_SEC, (double)profile->to / NSEC_PER_SEC,
		profile->lost);
}

static void print_samples(const struct report *report)
{
	const struct profile *profile = report->profile;
	FILE *out = report->out;
	const char *const *notes;
	size_t nr_notes = get_notes(&notes);

	for (size_t i = 0; i < profile->nr_events; i++) {
		const struct event *event = &profile->events[i];

		if (!event->selected)
			continue;
		fprintf(out, "  %-24s %9" PRIu64 " samples", event->name, event->nr_recorded);
		if (event->nr_recorded)
			fprintf(out, ", %" PRIu64 " cut (%.2f%% whole)", event->nr_cut,
				100 - 100.0 * event->nr_cut / event->nr_recorded);
		if (event->nr_short)
			fprintf(out, ", and %" PRIu64 " short waits with no stack",
				event->nr_short);
		fputc('\n', out);
	}
	for (size_t i = 0; i < nr_notes; i++)
		fprintf(out, "Note: %s\n", notes[i]);
}

void print_outline(const struct report *report)
{
	print_title(report);
	print_samples(report);
}

static void print_stops(const struct report *report)
{
	const struct table *stops = &report->profile->stops;

	for (size_t i = 0; i < stops->count && i < report->top; i++) {
		const struct stop *stop = stops->entries[i];

		if (!stop->count)
			break;
		if (!i)
			print_heading(report, "Why stacks were cut");
		fprintf(report->out, "%9" PRIu64 "  %-13s %s\n", stop->count, stop->reason,
			stop->place);
	}
}

static void print_markers(const struct report *report, struct table tallies)
{
	tally_sort(&tallies);
	if (tallies.count)
		print_heading(report, "Markers");
	for (size_t i = 0; i < tallies.count && i < report->top; i++) {
		const struct tally *tally = tallies.entries[i];

		fprintf(report->out, "%12s %7" PRIu64 "x  %s\n",
			tally->weight ? duration_text(tally->weight) : "instant", tally->count,
			tally->name);
	}
	table_clear(&tallies);
}

struct sums {
	struct section *sections;
	size_t nr_sections;
	struct table markers;
};

static void add_sample(void *context, struct event *event, const struct sample *sample)
{
	struct sums *sums = context;

	for (size_t i = 0; i < sums->nr_sections; i++)
		if (sums->sections[i].view->event == event)
			section_add(&sums->sections[i], sample);
}

static void add_marker(void *context, struct thread *thread __always_unused,
		       const struct marker *marker)
{
	struct sums *sums = context;

	tally_add(&sums->markers, (uintptr_t)marker->name, 0, marker->end - marker->start)->name =
		marker->name;
}

void write_text(const struct report *report)
{
	static struct findings findings;
	struct sums sums = {};

	for (size_t i = 0; i < report->nr_views; i++)
		*APPEND(sums.sections, sums.nr_sections) = section_new(report, &report->views[i]);
	find(&findings, report->profile, report->top,
	     &(struct listener){ add_sample, .marker = add_marker, .context = &sums });

	print_title(report);
	print_findings(report, &findings);
	print_heading(report, "Samples");
	print_samples(report);
	print_awaited(report, &findings);
	print_threads(report);
	for (size_t i = 0; i < sums.nr_sections; i++) {
		print_section(&sums.sections[i]);
		if (report->views[i].event->kind == EVENT_WAITS)
			print_longest_waits(report, &findings.holdups);
	}
	print_markers(report, sums.markers);
	print_stops(report);
	free(sums.sections);
}
