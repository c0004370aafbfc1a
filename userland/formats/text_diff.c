// SPDX-License-Identifier: GPL-2.0
/* The text of a comparison. */
#include <inttypes.h>

#include "formats/diff.h"
#include "formats/text.h"

static const char *amount_text(const struct report *report, const struct view *view, double weight)
{
	uint64_t whole = weight < 0x1p64 ? weight + 0.5 : UINT64_MAX;

	return view_is_time(view) && whole ? weight_text(report, view, whole) :
					     name_printf("%" PRIu64, whole);
}

static const char *difference_text(const struct report *report, const struct view *view,
				   const struct change *change)
{
	return name_printf("%c%s", change->after < change->before ? '-' : '+',
			   amount_text(report, view, change_size(change)));
}

static const char *percent_text(const struct change *change)
{
	if (!change->before)
		return change->after ? "new" : "+0.0%";
	return change->after ? name_printf("%+.1f%%", 100 * (change->after / change->before - 1)) :
			       "gone";
}

static const char *noise_mark(const struct change *change)
{
	return is_noise(change) ? "  (noise)" : "";
}

const char *change_text(const struct report *report, const struct view *view,
			const struct change *change)
{
	return name_printf("%s (%s), from %s to %s", difference_text(report, view, change),
			   percent_text(change), amount_text(report, view, change->before),
			   amount_text(report, view, change->after));
}

/* Given a folder for each build, each recording passes over the other's files. */
bool concerns_comparison(const char *note)
{
	const char *const *notes;
	size_t count = get_notes(&notes);

	if (!strstr(note, "does not match the recording"))
		return true;
	for (size_t i = 0; i < count; i++)
		if (strstr(notes[i], "no matching file was found"))
			return true;
	return false;
}

static void print_recording(FILE *out, char letter, const struct profile *profile)
{
	fprintf(out, "%c: %s, %.3f s of %s\n", letter, name_of(profile->reader.input.name),
		profile_length(profile) / NSEC_PER_SEC, profile->command);
	for (size_t i = 0; i < profile->nr_events; i++) {
		const struct event *event = &profile->events[i];

		if (event->selected)
			fprintf(out, "  %-24s %9" PRIu64 " samples, %" PRIu64 " cut\n", event->name,
				event->nr_recorded, event->nr_cut);
	}
	if (profile->lost)
		fprintf(out, "  %" PRIu64 " records lost\n", profile->lost);
}

static bool has_change(const struct compared_view *view)
{
	for (size_t i = 0; i < view->functions.count; i++)
		if (!is_noise(shown_change(view->functions.entries[i])))
			return true;
	for (size_t i = 0; i < view->stacks.count; i++)
		if (!is_noise(&((const struct compared *)view->stacks.entries[i])->self))
			return true;
	return !is_noise(&view->all);
}

static void print_recordings(const struct comparison *comparison, FILE *out)
{
	const char *const *notes, *changed = NULL;
	size_t nr_notes = get_notes(&notes);

	print_recording(out, 'A', comparison->profiles[BEFORE]);
	print_recording(out, 'B', comparison->profiles[AFTER]);
	fprintf(out, "%s\n", comparison->scale_text);
	for (size_t i = 0; i < comparison->nr_views; i++) {
		const char *name = comparison->views[i].view->name;

		if (has_change(&comparison->views[i]))
			changed = changed ? name_printf("%s, %s", changed, name) : name;
	}
	if (changed)
		fprintf(out, "Changed: %s.\n", changed);
	else
		fputs("No change is beyond noise.\n", out);
	for (size_t i = 0; i < nr_notes; i++)
		if (concerns_comparison(notes[i]))
			fprintf(out, "Note: %s\n", notes[i]);
}

static void print_functions(const struct report *report, const struct compared_view *compared)
{
	const struct view *view = compared->view;

	for (size_t i = 0, rows = 0; i < compared->functions.count && rows < report->top; i++) {
		const struct compared *function = compared->functions.entries[i];
		const struct change *change = shown_change(function);

		if (change_size(change) < 0.5)
			continue;
		if (!rows++) {
			print_heading(report, "%s by function", view_title(view));
			fprintf(report->out, "%12s %8s %12s %12s  function\n", "change", "", "A",
				"B");
		}
		fprintf(report->out, "%12s %8s %12s %12s  %s%s%s%s\n",
			difference_text(report, view, change), percent_text(change),
			amount_text(report, view, change->before),
			amount_text(report, view, change->after), function->frame->name,
			function->frame->kind == FRAME_KERNEL ? "  (kernel)" : "",
			function->by_total ? "  (with callees)" : "", noise_mark(change));
	}
}

static int compare_stacks(const void *left, const void *right)
{
	const struct compared *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_changes(&a->self, &b->self) ?: compare_numbers(a->stack->id, b->stack->id);
}

static void print_stacks(const struct report *report, const struct compared_view *compared)
{
	const struct compared **changed = xcalloc(compared->stacks.count + 1, sizeof(void *));
	size_t count = 0;

	for (size_t i = 0; i < compared->stacks.count; i++) {
		const struct compared *node = compared->stacks.entries[i];

		if (change_size(&node->self) >= 0.5)
			changed[count++] = node;
	}
	sort(changed, count, sizeof(void *), compare_stacks);
	if (count)
		print_heading(report, "%s by stack", view_title(compared->view));
	for (size_t i = 0; i < count && i < report->top; i++) {
		const struct compared *node = changed[i];
		bool tagged = node->frame->kind == FRAME_TAG;

		fprintf(report->out, "\n%s%s%s%s\n",
			change_text(report, compared->view, &node->self), tagged ? "  " : "",
			tagged ? node->frame->name : "", noise_mark(&node->self));
		print_stack(report, tagged ? node->stack->caller : node->stack, 8);
	}
	free(changed);
}

void write_diff_text(const struct comparison *comparison, const struct report *report)
{
	const struct compared_view *views = comparison->views;

	print_recordings(comparison, report->out);
	for (size_t i = 0; i < comparison->nr_views; i++) {
		if (!has_samples(&views[i].all))
			continue;
		print_heading(report, "%s: %s%s", view_title(views[i].view),
			      change_text(report, views[i].view, &views[i].all),
			      noise_mark(&views[i].all));
		print_functions(report, &views[i]);
	}
	for (size_t i = 0; i < comparison->nr_views; i++)
		print_stacks(report, &views[i]);
}
