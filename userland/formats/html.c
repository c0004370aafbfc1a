// SPDX-License-Identifier: GPL-2.0
/* One offline page of a report. page/data.js reads what this writes. */
#include "formats/formats.h"
#include "formats/page.h"
#include "formats/summary.h"

/* Beside a trailer's flags. */
#define HAS_SAMPLES 128

/*
 * Shape: stack, thread, and the mapping's frame plus 1. Amounts: time and weight, each less the last
 * row's. A wait's samples are its interval again, so they have no rows.
 */
static json_t *write_view(const struct report *report, size_t index)
{
	const struct view *view = &report->views[index];
	const struct view by_mapping = { .split_by_mapping = true };
	const struct event *event = view->event;
	struct rows rows = begin_rows(report->out, "samples", index);
	uint64_t time = 0, weight = 0;

	for (size_t i = 0; event->kind != EVENT_WAITS && i < event->nr_samples; i++) {
		const struct sample *sample = &event->samples[i];
		const uint32_t shape[MAX_SHAPE] = {
			stack_id(view_stack(view, sample)), sample->thread->id,
			sample->mapping ? view_tag(&by_mapping, sample)->id + 1 : 0
		};

		put_row(&rows, shape, 3,
			(const int64_t[]){ sample->time - time,
					   view_weight(view, sample) - weight },
			2);
		time = sample->time;
		weight = view_weight(view, sample);
	}
	end_rows(&rows);
	return json_pack("{ss,ss,ss,sb,sb,sI,sI}", "name", view->name, "event", event->name, "unit",
			 view->unit, "wall", event_is_wall_time(event), "waits",
			 event->kind == EVENT_WAITS, "recorded", (json_int_t)event->nr_recorded,
			 "cut", (json_int_t)event->nr_cut);
}

/*
 * Shape: state, stack, flags or CPU, waker (0 for none, 1 for an interrupt, else its thread plus 2),
 * the waker's stack, what it waited on as a frame plus 1, and its holder plus 1. Amounts: start
 * since the last row's end, time to ready, time from there to the end.
 */
static void write_intervals(FILE *out, const struct thread *thread)
{
	struct rows rows = begin_rows(out, "intervals", thread->id);
	uint64_t time = 0;

	for (size_t i = 0; i < thread->nr_intervals; i++) {
		const struct interval *at = &thread->intervals[i];
		const struct waker *waker = at->waker;
		const char *object = object_text(at);
		const uint32_t shape[MAX_SHAPE] = {
			at->state,
			stack_id(at->stack),
			at->state ? at->flags % HAS_SAMPLES + at->has_samples * HAS_SAMPLES :
				    at->cpu,
			waker && waker->thread ? waker->thread->id + 2 : !!waker,
			waker ? stack_id(waker->stack) : 0,
			object ? frame_get(object, name_of(""), FRAME_TAG)->id + 1 : 0,
			at->holder ? at->holder->id + 1 : 0,
		};

		put_row(&rows, shape, 7,
			(const int64_t[]){ at->start - time, at->ready - at->start,
					   at->end - at->ready },
			3);
		time = at->end;
	}
	end_rows(&rows);
}

static json_t *write_thread(FILE *out, const struct thread *thread)
{
	json_t *markers = json_array();

	write_intervals(out, thread);
	for (size_t i = 0; i < thread->nr_markers; i++) {
		const struct marker *marker = &thread->markers[i];

		json_array_append_new(markers, json_pack("[IIs]", (json_int_t)marker->start,
							 (json_int_t)marker->end, marker->name));
	}
	return json_pack("{si,sI,sI,si,ss,ss,sb,sI,sI,so}", "id", thread->id, "pid",
			 (json_int_t)thread->pid, "tid", (json_int_t)thread->tid, "leader",
			 thread->leader->id, "name", thread->name, "process", thread->leader->name,
			 "shown", thread_is_shown(thread), "born", (json_int_t)thread->born, "died",
			 (json_int_t)thread->died, "markers", markers);
}

/* Those that pass the filter, their wakers, and so on: the page follows such chains. */
static json_t *write_threads(const struct report *report)
{
	const struct profile *profile = report->profile;
	struct table wanted = {};
	json_t *threads = json_array();

	for (size_t i = 0; i < profile->nr_threads; i++)
		if (thread_is_shown(profile->threads[i]))
			table_get(&wanted, i, 0, sizeof(struct key));
	for (size_t i = 0; i < wanted.count; i++) {
		const struct key *key = wanted.entries[i];
		const struct thread *thread = profile->threads[key->first];

		json_array_append_new(threads, write_thread(report->out, thread));
		for (size_t n = 0; n < thread->nr_intervals; n++) {
			const struct thread *culprit = culprit_of(&thread->intervals[n]);

			if (culprit)
				table_get(&wanted, culprit->id, 0, sizeof(*key));
		}
	}
	table_clear(&wanted);
	return threads;
}

static json_t *describe_stops(const struct report *report)
{
	const struct table *stops = &report->profile->stops;
	json_t *json = json_array();

	for (size_t i = 0; i < stops->count && i < report->top; i++) {
		const struct stop *stop = stops->entries[i];

		if (stop->count)
			json_array_append_new(json, json_pack("[Iss]", (json_int_t)stop->count,
							      stop->reason, stop->place));
	}
	return json;
}

/* Each is a title, a sentence, and the wait that it is about: its thread, and its index there. */
static json_t *describe_findings(struct profile *profile)
{
	struct summary_line lines[MAX_SUMMARY_LINES];
	static struct findings findings;
	json_t *json = json_array();

	find(&findings, profile, 0, &(struct listener){});
	for (size_t i = 0, count = summarize(&findings, lines); i < count; i++) {
		const struct holdup *holdup = lines[i].holdup;

		json_array_append_new(
			json, json_pack("[sso]", finding_titles[lines[i].kind], lines[i].text,
					holdup ? json_pack("[iI]", holdup->thread->id,
							   (json_int_t)holdup->number) :
						 json_array()));
	}
	return json;
}

void write_html(const struct report *report)
{
	struct profile *profile = report->profile;
	json_t *findings = describe_findings(profile), *views = json_array(), *threads;
	const char *const *notes;
	size_t nr_notes;

	profile_load(profile, &keep_everything);
	begin_page(report->out);
	threads = write_threads(report);
	for (size_t i = 0; i < report->nr_views; i++)
		json_array_append_new(views, write_view(report, i));
	nr_notes = get_notes(&notes);
	end_page(report->out,
		 json_pack("{ss,sI,sI,sI,sI,sb,so,so,so,so,so,so}", "command", profile->command,
			   "from", (json_int_t)profile->from, "to", (json_int_t)profile->to, "lost",
			   (json_int_t)profile->lost, "pageSize",
			   (json_int_t)profile->reader.start->page_size, "ranksIdle",
			   profile->filter.ranks_idle, "notes", json_strings(notes, nr_notes),
			   "states", json_strings(state_names, NR_STATES), "stops",
			   describe_stops(report), "findings", findings, "views", views, "threads",
			   threads));
}
