// SPDX-License-Identifier: GPL-2.0
/* One offline page: the files in page/, and the profile as JSON. page/data.js reads that. */
#include "formats/formats.h"
#include "formats/json.h"

#define INCLUDE(file) ".incbin \"userland/formats/page/" file "\"\n"
#define EMBED(name, files) \
	asm(".pushsection .rodata\n.globl " #name "\n" #name ":\n" files ".byte 0\n.popsection")

EMBED(page_markup, INCLUDE("page.html"));
EMBED(page_style, INCLUDE("page.css"));
EMBED(page_script, INCLUDE("data.js") INCLUDE("timeline.js") INCLUDE("waits.js") INCLUDE("flame.js")
			   INCLUDE("main.js"));

/* Rows of numbers, as one flat array. As jansson values, a million would take gigabytes. */
struct rows {
	FILE *out;
	bool any;
};

static struct rows begin_rows(FILE *out, const char *id, size_t number)
{
	fprintf(out, "<script type=\"application/json\" id=\"%s-%zu\">[", id, number);
	return (struct rows){ out, false };
}

static void put_row(struct rows *rows, const int64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++, rows->any = true)
		json_write_element(rows->out, !rows->any, values[i], 0);
}

#define PUT_ROW(rows, ...) \
	put_row(rows, (const int64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((int64_t[]){ __VA_ARGS__ })))

static void end_rows(const struct rows *rows)
{
	fputs("]</script>\n", rows->out);
}

/* Columns: time since the last row, weight, stack, thread, state, mapping as a frame or -1. */
static json_t *write_view(const struct report *report, size_t index)
{
	const struct view *view = &report->views[index];
	const struct view by_mapping = { .split_by_mapping = true };
	const struct event *event = view->event;
	struct rows rows = begin_rows(report->out, "samples", index);
	uint64_t time = 0;

	for (size_t i = 0; i < event->nr_samples; i++) {
		const struct sample *sample = &event->samples[i];
		int64_t mapping = -1;

		if (sample->mapping)
			mapping = view_tag(&by_mapping, sample)->id;
		PUT_ROW(&rows, sample->time - time, view_weight(view, sample),
			stack_id(view_stack(view, sample)), sample->thread->id, sample->state,
			mapping);
		time = sample->time;
	}
	end_rows(&rows);
	return json_pack("{ss,ss,ss,sb,sb,sI,sI}", "name", view->name, "event", event->name, "unit",
			 view->unit, "wall", event_is_wall_time(event), "waits",
			 event->kind == EVENT_WAITS, "recorded", (json_int_t)event->nr_recorded,
			 "cut", (json_int_t)event->nr_cut);
}

/*
 * Columns: start since the last row's end, time to ready, time from there to the end, state,
 * stack, flags or CPU, waker (a thread, -1 for none, -2 for an interrupt), the waker's stack.
 */
static void write_intervals(FILE *out, const struct thread *thread)
{
	struct rows rows = begin_rows(out, "intervals", thread->id);
	uint64_t time = 0;

	for (size_t i = 0; i < thread->nr_intervals; i++) {
		const struct interval *at = &thread->intervals[i];
		const struct waker *waker = at->waker;
		int64_t woken_by = waker ? -2 : -1;

		if (waker && waker->thread)
			woken_by = waker->thread->id;
		PUT_ROW(&rows, at->start - time, at->ready - at->start, at->end - at->ready,
			at->state, stack_id(at->stack), at->state ? at->flags : at->cpu, woken_by,
			waker ? stack_id(waker->stack) : 0);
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
			const struct waker *waker = thread->intervals[n].waker;

			if (waker && waker->thread)
				table_get(&wanted, waker->thread->id, 0, sizeof(*key));
		}
	}
	table_clear(&wanted);
	return threads;
}

/* Columns: caller, frame. Stack 0 is the empty one, and has no row. */
static json_t *write_stacks(FILE *out)
{
	struct rows rows = begin_rows(out, "stacks", 0);
	json_t *frames = json_array();

	for (size_t id = 1; id <= nr_stacks; id++) {
		const struct stack *stack = stack_with_id(id);

		PUT_ROW(&rows, stack_id(stack->caller), stack->frame->id);
	}
	end_rows(&rows);
	for (size_t i = 0; i < all_frames.count; i++) {
		const struct frame *frame = all_frames.entries[i];

		json_array_append_new(frames, json_pack("[ssi]", frame->name,
							lbasename(frame->library), frame->kind));
	}
	return frames;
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

static void write_profile(const struct report *report)
{
	const struct profile *profile = report->profile;
	json_t *views = json_array(), *threads = write_threads(report), *frames;
	const char *const *notes;
	size_t nr_notes = get_notes(&notes);

	for (size_t i = 0; i < report->nr_views; i++)
		json_array_append_new(views, write_view(report, i));
	frames = write_stacks(report->out);

	fputs("<script type=\"application/json\" id=\"profile-0\">", report->out);
	json_write(report->out,
		   json_pack("{ss,sI,sI,sI,sI,so,so,so,so,so,so}", "command", profile->command,
			     "from", (json_int_t)profile->from, "to", (json_int_t)profile->to,
			     "lost", (json_int_t)profile->lost, "pageSize",
			     (json_int_t)profile->reader.start->page_size, "notes",
			     json_strings(notes, nr_notes), "states",
			     json_strings(state_names, NR_STATES), "stops", describe_stops(report),
			     "views", views, "threads", threads, "frames", frames));
	fputs("</script>\n", report->out);
}

void write_html(const struct report *report)
{
	profile_load(report->profile, &keep_everything);
	fprintf(report->out, "%s<style>\n%s</style>\n", page_markup, page_style);
	write_profile(report);
	fprintf(report->out, "<script>\n%s</script>\n", page_script);
}
