// SPDX-License-Identifier: GPL-2.0
/* Applies the options to a recording, before and after a format reads it. */
#include <inttypes.h>
#include <unistd.h>

#include "cmd/report_options.h"
#include "import/import.h"

void open_recording(struct report *report, const struct report_options *options, const char *path)
{
	struct input input;

	perfdata_open_input(&input, path);
	if (!IS_DEVICE_HELPER && is_foreign(&input))
		import_recording(&input);
	perfdata_read(&report->profile->reader, &input);
	profile_read_events(report->profile);
	report->profile->filter = options->filter;
	report->top = options->top;
}

/* These two return whether the view's event has the field. */
static bool apply_weight(struct view *view, const char *name)
{
	const struct event *event = view->event;
	const struct trace_field *field = event_field(event, name);

	if (event->kind == EVENT_FAULTS && (!strcmp(name, "time") || !strcmp(name, "duration"))) {
		*view = view_of_fault_time(event);
		return true;
	}
	if (!field || field->is_array)
		return !strcmp(name, "time") && view_is_time(view);
	view->name = name_printf("%s/%s", event->name, name);
	view->weight = field;
	view->unit = "count";
	return true;
}

static bool apply_split(struct view *view, const char *name)
{
	const struct event *event = view->event;
	const struct trace_field *field = event_field(event, name);

	if (field) {
		view->split = field;
		return true;
	}
	view->split_by_mapping = !strcmp(name, "mapping") &&
				 (event->kind == EVENT_COW || event->kind == EVENT_FAULTS ||
				  (event->recorded->extra_fields & PERF_SAMPLE_ADDR));
	return view->split_by_mapping;
}

static void __attribute__((noreturn)) refuse_field(const struct event *event, const char *name)
{
	char *list = xstrdup(event->nr_fields ? "its fields are " : "it has no fields");

	for (size_t i = 0; i < event->nr_fields; i++)
		list = reconcat(list, list, i ? ", " : "", name_of(event->fields[i].name), NULL);
	errx(1, "%s cannot be weighed or split by '%s': %s", event->name, name, list);
}

/* Whether the view can be weighed and split as asked. With must, it is an error if not. */
static bool shape_view(struct view *view, const struct report_options *options, bool must)
{
	const char *missing = NULL;

	if (options->weight && !apply_weight(view, options->weight))
		missing = options->weight;
	else if (options->split && !apply_split(view, options->split))
		missing = options->split;
	if (missing && must)
		refuse_field(view->event, missing);
	return !missing;
}

/* Folded lines of several events are summed, which makes sense only in one unit. */
void choose_views(struct report *report, const struct report_options *options, bool summed)
{
	struct profile *profile = report->profile;
	bool as_recorded = !summed && !options->weight && !options->split;

	for (size_t i = 0; i < profile->nr_events; i++)
		profile->events[i].selected = !options->nr_events;
	for (size_t i = 0; i < options->nr_events; i++)
		profile_event(profile, options->events[i])->selected = true;

	for (size_t i = 0; i < profile->nr_events; i++) {
		struct event *event = &profile->events[i];
		bool last_chance = i + 1 == profile->nr_events && !report->nr_views;
		struct view view = view_of(event);

		if (!event->selected)
			continue;
		event->selected = shape_view(&view, options, options->nr_events || last_chance);
		if (event->selected && summed && report->nr_views &&
		    strcmp(view.unit, report->views[0].unit)) {
			if (options->nr_events)
				errx(1, "folded stacks cannot add %s to %s: their units differ",
				     event->name, report->views[0].name);
			event->selected = false;
		}
		if (event->selected)
			*APPEND(report->views, report->nr_views) = view;
		else
			add_note("%s is left out: ask for it with -e", event->name);
		if (as_recorded && event->kind == EVENT_FAULTS)
			*APPEND(report->views, report->nr_views) = view_of_fault_time(event);
	}
}

/* The text holds its notes, which need no repeating to someone who is looking at it. */
void print_notes(const struct report *report, bool in_text)
{
	const struct profile *profile = report->profile;
	const char *const *notes;
	size_t count = get_notes(&notes);

	fflush(report->out);
	if (in_text && isatty(fileno(report->out)))
		return;
	for (size_t i = 0; i < count; i++)
		warnx("%s", notes[i]);
	for (size_t i = 0; !in_text && i < profile->nr_events; i++) {
		const struct event *event = &profile->events[i];

		if (event->selected && !event->nr_recorded && !event->nr_short)
			warnx("%s has no samples", event->name);
		else if (event->nr_cut)
			warnx("%s: %" PRIu64 " of %" PRIu64 " stacks are incomplete", event->name,
			      event->nr_cut, event->nr_recorded);
	}
}
