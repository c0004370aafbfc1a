// SPDX-License-Identifier: GPL-2.0
/*
 * The Firefox Profiler's processed format, which unlike its others has a weight for each
 * sample. It upgrades every old version of the format when it loads a file.
 *
 * A thread's time on and off the CPU is one track, and each other view of it is another.
 */
#include "report/formats.h"
#include "report/json.h"

#define GECKO_VERSION 27
#define PROCESSED_VERSION 47

/* The viewer puts a sample at one moment, so a long wait is cut into a piece for each step. */
#define STEPS_IN_RECORDING 500
#define SHORTEST_MARKED_WAIT NSEC_PER_MSEC

/* The categories are the kinds of frame, and then the states. */
static const char *const kind_names[NR_FRAME_KINDS] = { "User", "Kernel", "Label", "Other" };
static const char *const colours[NR_FRAME_KINDS + NR_STATES] = {
	"green", "green",  "purple",	  "grey",      "green",	 "yellow", "red",
	"blue",	 "purple", "transparent", "lightblue", "orange", "brown",  "grey",
};

struct entry {
	const struct thread *thread;
	const struct view *view;
	const struct sample *sample; /* or NULL, to give markers a track */
	size_t track;
	uint64_t time;
};

/* The position of a string, a frame or a stack in its track's table. */
struct position {
	struct key key;
	json_int_t index;
};

struct track {
	const struct report *report;
	struct table strings_seen, frames_seen, stacks_seen;
	json_t *strings, *samples, *markers, *stacks, *frames, *functions, *resources;
	struct table libraries_seen;
};

static json_t *milliseconds(uint64_t nanoseconds)
{
	if (nanoseconds % NSEC_PER_MSEC == 0)
		return json_integer(nanoseconds / NSEC_PER_MSEC);
	return json_real((double)nanoseconds / NSEC_PER_MSEC);
}

/* A table is an object of equally long arrays. columns is a list that ends in NULL. */
static json_t *new_table(const char *const *columns)
{
	json_t *table = json_object();

	for (; *columns; columns++)
		json_object_set_new(table, *columns, json_array());
	return table;
}

#define NEW_TABLE(...) new_table((const char *const[]){ __VA_ARGS__, NULL })

/* Takes a value for each column, in order, and returns the row's index. */
static json_int_t add_row(json_t *table, json_t *const *values)
{
	void *column = json_object_iter(table);
	json_int_t index = json_array_size(json_object_iter_value(column));

	for (; column; column = json_object_iter_next(table, column))
		json_array_append_new(json_object_iter_value(column), *values++);
	return index;
}

#define ADD_ROW(table, ...) add_row(table, (json_t *const[]){ __VA_ARGS__ })

static json_t *with_length(json_t *table)
{
	size_t length = json_array_size(json_object_iter_value(json_object_iter(table)));

	json_object_set_new(table, "length", json_integer(length));
	return table;
}

/* Its index is 0 until it is set, so indexes are stored plus 1. */
static struct position *position_of(struct table *seen, const void *thing)
{
	return table_get(seen, (uintptr_t)thing, 0, sizeof(struct position));
}

static json_t *string_index(struct track *track, const char *name)
{
	struct position *position = position_of(&track->strings_seen, name);

	if (!position->index) {
		json_array_append_new(track->strings, json_string(name));
		position->index = json_array_size(track->strings);
	}
	return json_integer(position->index - 1);
}

static json_t *library_index(struct track *track, const char *library)
{
	struct position *position;

	if (!*library)
		return json_integer(-1);
	position = position_of(&track->libraries_seen, library);
	if (!position->index)
		position->index = 1 + ADD_ROW(track->resources, json_null(),
					      string_index(track, name_of(lbasename(library))),
					      json_null(), json_integer(0));
	return json_integer(position->index - 1);
}

static unsigned int category_of(const struct frame *frame)
{
	for (unsigned int state = 0; frame->kind == FRAME_TAG && state < NR_STATES; state++)
		if (frame->name == name_printf("[%s]", state_names[state]))
			return NR_FRAME_KINDS + state;
	return frame->kind;
}

static json_int_t frame_index(struct track *track, const struct frame *frame)
{
	struct position *position = position_of(&track->frames_seen, frame);
	json_int_t function;

	if (!position->index) {
		function = ADD_ROW(track->functions, string_index(track, frame->name), json_false(),
				   json_false(), library_index(track, frame->library), json_null(),
				   json_null(), json_null());
		position->index = 1 + ADD_ROW(track->frames, json_integer(function),
					      json_integer(category_of(frame)), json_integer(0),
					      json_integer(-1), json_integer(0), json_null(),
					      json_null(), json_null(), json_null(), json_null());
	}
	return position->index - 1;
}

/* MAX_DEPTH bounds the recursion. */
static json_t *stack_index(struct track *track, const struct stack *stack)
{
	struct position *position;

	if (!stack)
		return json_null();
	position = position_of(&track->stacks_seen, stack);
	if (!position->index) {
		json_t *prefix = stack_index(track, stack->caller);
		json_int_t frame = frame_index(track, stack->frame);
		json_t *category =
			json_array_get(json_object_get(track->frames, "category"), frame);

		position->index = 1 + ADD_ROW(track->stacks, json_integer(frame), prefix,
					      json_incref(category), json_integer(0));
	}
	return json_integer(position->index - 1);
}

static uint64_t sample_interval(const struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_events; i++)
		if (profile->events[i].kind == EVENT_CLOCK && profile->events[i].nr_samples)
			return profile->events[i].samples[0].weight ?: NSEC_PER_MSEC;
	return NSEC_PER_MSEC;
}

/* next is the time of the track's next sample. */
static void add_sample(struct track *track, const struct entry *entry, uint64_t next)
{
	const struct profile *profile = track->report->profile;
	uint64_t step = max_u64(NSEC_PER_MSEC, (profile->to - profile->from) / STEPS_IN_RECORDING);
	uint64_t left = view_weight(entry->view, entry->sample), time = entry->time;
	const struct stack *stack = view_stack(entry->view, entry->sample);

	/* The viewer leaves a sample with no stack out of its totals. */
	stack = stack ?: stack_push(NULL, frame_tag("no stack"));
	for (; entry->sample->state && left > step && next - time >= step; left -= step) {
		ADD_ROW(track->samples, stack_index(track, stack), milliseconds(time),
			milliseconds(step));
		time += step;
	}
	ADD_ROW(track->samples, stack_index(track, stack), milliseconds(time),
		view_is_time(entry->view) ? milliseconds(left) : json_integer(left));
}

static void add_marker(struct track *track, const struct marker *marker, unsigned int category,
		       json_t *data)
{
	bool instant = marker->start == marker->end;

	ADD_ROW(track->markers, string_index(track, marker->name), milliseconds(marker->start),
		instant ? json_null() : milliseconds(marker->end), json_integer(!instant),
		json_integer(category), data);
}

static void add_markers(struct track *track, const struct thread *thread)
{
	for (size_t i = 0; i < thread->nr_markers; i++)
		add_marker(track, &thread->markers[i], FRAME_LABEL,
			   json_pack("{ss}", "type", "Marker"));

	for (size_t i = 0; i < thread->nr_intervals; i++) {
		const struct interval *wait = &thread->intervals[i];
		struct marker marker = { wait->start, wait->end, state_names[wait->state] };
		const char *waker = NULL;

		if (wait->state == STATE_RUNNING || wait->end - wait->start < SHORTEST_MARKED_WAIT)
			continue;
		if (wait->waker)
			waker = wait->waker->thread ? thread_text(wait->waker->thread) :
						      "an interrupt";
		add_marker(track, &marker, NR_FRAME_KINDS + wait->state,
			   json_pack("{ss ss* s{so so}}", "type", "Wait", "waker", waker, "cause",
				     "time", milliseconds(wait->start), "stack",
				     stack_index(track, wait->stack)));
	}
}

static struct track new_track(const struct report *report)
{
	return (struct track){
		.report = report,
		.strings = json_array(),
		.samples = NEW_TABLE("stack", "time", "weight"),
		.markers = NEW_TABLE("name", "startTime", "endTime", "phase", "category", "data"),
		.stacks = NEW_TABLE("frame", "prefix", "category", "subcategory"),
		.frames = NEW_TABLE("func", "category", "subcategory", "address", "inlineDepth",
				    "nativeSymbol", "innerWindowID", "implementation", "line",
				    "column"),
		.functions = NEW_TABLE("name", "isJS", "relevantForJS", "resource", "fileName",
				       "lineNumber", "columnNumber"),
		.resources = NEW_TABLE("lib", "name", "host", "type"),
	};
}

/* The viewer takes ids for unique, and neither reused ones nor a thread's other tracks are. */
static json_t *describe_track(const struct entry *entry)
{
	static struct table pids, tids;
	const struct thread *thread = entry->thread, *leader = thread->leader;
	struct tally *tid = tally_add(&tids, thread->tid, 0, NULL, 0);
	struct tally *process = tally_add(&pids, leader->id, 1, NULL, 0);
	const char *name = entry->track ? name_printf("%s: %s", thread->name, entry->view->name) :
					  thread->name;

	if (!process->name) {
		size_t earlier = tally_add(&pids, thread->pid, 0, NULL, 0)->count - 1;

		process->name = name_printf(earlier ? "%u.%zu" : "%u", thread->pid, earlier);
	}
	return json_pack("{ss ss ss ss so sb so sn so so s[]}", "name", name, "processName",
			 leader->name, "processType", "default", "pid", process->name, "tid",
			 tid->count == 1 ?
				 json_integer(thread->tid) :
				 json_sprintf("%u.%zu", thread->tid, (size_t)tid->count - 1),
			 "isMainThread", thread == leader && tid->count == 1, "processStartupTime",
			 milliseconds(leader->born), "processShutdownTime", "registerTime",
			 milliseconds(thread->born), "unregisterTime", milliseconds(thread->died),
			 "pausedRanges");
}

static void write_track(const struct report *report, const struct entry *entries, size_t count)
{
	bool timed = !entries->track || view_is_time(entries->view);
	struct track track = new_track(report);
	json_t *json = describe_track(entries);

	for (size_t i = 0; i < count; i++)
		if (entries[i].sample)
			add_sample(&track, &entries[i],
				   i + 1 < count ? entries[i + 1].time : UINT64_MAX);
	if (!entries->track)
		add_markers(&track, entries->thread);
	json_object_set_new(with_length(track.samples), "weightType",
			    json_string(timed ? "tracing-ms" : "samples"));
	json_object_update_new(
		json,
		json_pack("{so so so so so so so so}", "stringArray", track.strings, "samples",
			  track.samples, "markers", with_length(track.markers), "stackTable",
			  with_length(track.stacks), "frameTable", with_length(track.frames),
			  "funcTable", with_length(track.functions), "resourceTable",
			  with_length(track.resources), "nativeSymbols",
			  with_length(NEW_TABLE("libIndex", "address", "name", "functionSize"))));
	json_write(report->out, json);
	table_clear(&track.strings_seen);
	table_clear(&track.libraries_seen);
	table_clear(&track.frames_seen);
	table_clear(&track.stacks_seen);
}

static int compare_tracks(const struct entry *a, const struct entry *b)
{
	return compare_numbers(a->thread->id, b->thread->id) ?: compare_numbers(a->track, b->track);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return compare_tracks(a, b) ?: compare_numbers(a->time, b->time);
}

static size_t list_entries(const struct report *report, struct entry **entries)
{
	const struct profile *profile = report->profile;
	size_t count = 0;

	for (size_t i = 0; i < profile->nr_threads; i++)
		if (profile->threads[i]->nr_markers)
			APPEND(*entries, count)->thread = profile->threads[i];
	for (size_t i = 0; i < report->nr_views; i++) {
		const struct view *view = &report->views[i];
		const struct event *event = view->event;
		size_t track = event_is_wall_time(event) ? 0 : i + 1;

		for (size_t n = 0; n < event->nr_samples; n++) {
			const struct sample *sample = &event->samples[n];

			*APPEND(*entries, count) =
				(struct entry){ sample->thread, view, sample, track, sample->time };
		}
	}
	sort(*entries, count, sizeof(**entries), compare_entries);
	return count;
}

static json_t *describe_categories(void)
{
	json_t *categories = json_array();

	for (unsigned int i = 0; i < ARRAY_SIZE(colours); i++)
		json_array_append_new(
			categories, json_pack("{ss ss s[s]}", "name",
					      i < NR_FRAME_KINDS ? kind_names[i] :
								   state_names[i - NR_FRAME_KINDS],
					      "color", colours[i], "subcategories", "Other"));
	return categories;
}

static json_t *describe_recording(const struct profile *profile)
{
	const char *const *notes;
	size_t nr_notes = get_notes(&notes);
	json_t *schema =
		json_pack("[{ss s[sss] s[]} {ss s[ss] s[{ss ss ss}]}]", "name", "Marker", "display",
			  "marker-chart", "marker-table", "timeline-overview", "data", "name",
			  "Wait", "display", "marker-chart", "marker-table", "data", "key", "waker",
			  "label", "Woken by", "format", "string");
	json_t *extra =
		json_pack("[{ss s[{ss ss so}]}]", "label", "armstack", "entries", "label", "Notes",
			  "format", "list", "value", json_strings(notes, nr_notes));

	return json_pack("{si si ss so so si si sb sb sb so so so}", "version", GECKO_VERSION,
			 "preprocessedProfileVersion", PROCESSED_VERSION, "product",
			 profile->command, "interval", milliseconds(sample_interval(profile)),
			 "startTime", milliseconds(profile->reader.start->wall_time), "processType",
			 0, "stackwalk", 1, "symbolicated", true, "usesOnlyOneStackType", true,
			 "sourceCodeIsNotOnSearchfox", true, "categories", describe_categories(),
			 "markerSchema", schema, "extra", extra);
}

void write_firefox(const struct report *report)
{
	struct entry *entries = NULL;
	size_t count = list_entries(report, &entries);

	fputs("{\"libs\":[],\"meta\":", report->out);
	json_write(report->out, describe_recording(report->profile));
	fputs(",\"threads\":[", report->out);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !compare_tracks(&entries[first], &entries[end]))
			end++;
		fputs(first ? "," : "", report->out);
		write_track(report, entries + first, end - first);
	}
	fputs("]}\n", report->out);
	free(entries);
}
