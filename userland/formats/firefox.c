// SPDX-License-Identifier: GPL-2.0
/*
 * The Firefox Profiler's processed format, which unlike its others has a weight for each
 * sample. It upgrades every old version of the format when it loads a file.
 *
 * A thread's time on and off the CPU is one track, and each other view of it is another.
 */
#include "formats/firefox_tables.h"
#include "formats/formats.h"

#define GECKO_VERSION 27
#define PROCESSED_VERSION 47

/* The viewer puts a sample at one moment, so a long wait is cut into a piece for each step. */
#define STEPS_IN_RECORDING 500
#define SHORTEST_MARKED_WAIT NSEC_PER_MSEC

#define MS_DECIMALS 6

/* The categories are the kinds of frame, and then the states. */
static const char *const kind_names[NR_FRAME_KINDS] = { "User",	 "Kernel",  "Label",
							"Other", "Inlined", "Java" };
static const char *const colours[NR_FRAME_KINDS + NR_STATES] = {
	"green", "green", "purple", "grey",	   "green",	"orange", "green", "yellow",
	"red",	 "blue",  "purple", "transparent", "lightblue", "orange", "brown", "grey",
};

struct entry {
	const struct thread *thread;
	const struct view *view; /* or NULL: it is no sample, and only gives markers a track */
	size_t track;
	uint64_t time;
	uint64_t weight;
	const struct stack *stack;
	bool is_wait;
};

enum column {
	STACK,
	TIME,
	WEIGHT,
	NR_COLUMNS
};

struct row {
	int64_t in[NR_COLUMNS];
};

struct track {
	const struct report *report;
	struct firefox_tables tables;
	json_t *markers;
	struct row *samples;
	size_t nr_samples;
};

static json_t *milliseconds(uint64_t nanoseconds)
{
	if (nanoseconds % NSEC_PER_MSEC == 0)
		return json_integer(nanoseconds / NSEC_PER_MSEC);
	return json_real((double)nanoseconds / NSEC_PER_MSEC);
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
	uint64_t left = entry->weight, time = entry->time;
	int64_t stack = firefox_stack(&track->tables, entry->stack);

	for (; entry->is_wait && left > step && next - time >= step; left -= step, time += step)
		*APPEND(track->samples, track->nr_samples) = (struct row){ { stack, time, step } };
	*APPEND(track->samples, track->nr_samples) = (struct row){ { stack, time, left } };
}

static void write_samples(const struct track *track, bool timed)
{
	static const char *const names[NR_COLUMNS] = { "stack", "time", "weight" };
	FILE *out = track->report->out;

	fprintf(out, "{\"length\":%zu,\"weightType\":\"%s\"", track->nr_samples,
		timed ? "tracing-ms" : "samples");
	for (unsigned int column = 0; column < NR_COLUMNS; column++) {
		int decimals = column == TIME || (column == WEIGHT && timed) ? MS_DECIMALS : 0;

		fprintf(out, ",\"%s\":[", names[column]);
		for (size_t i = 0; i < track->nr_samples; i++)
			json_write_element(out, !i, track->samples[i].in[column], decimals);
		fputc(']', out);
	}
	fputc('}', out);
}

static void add_marker(struct track *track, const struct marker *marker, unsigned int category,
		       json_t *data)
{
	bool instant = marker->start == marker->end;

	ADD_ROW(track->markers, firefox_string(&track->tables, marker->name),
		milliseconds(marker->start), instant ? json_null() : milliseconds(marker->end),
		json_integer(!instant), json_integer(category), data);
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
			   json_pack("{ss,ss*,s{so,so}}", "type", "Wait", "waker", waker, "cause",
				     "time", milliseconds(wait->start), "stack",
				     firefox_stack_or_null(&track->tables, wait->stack)));
	}
}

/* The viewer takes ids for unique, and neither reused ones nor a thread's other tracks are. */
static json_t *describe_track(const struct entry *entry)
{
	static struct table pids, tids;
	const struct thread *thread = entry->thread, *leader = thread->leader;
	struct tally *tid = tally_add(&tids, thread->tid, 0, 0);
	struct tally *process = tally_add(&pids, leader->id, 1, 0);
	const char *name = entry->track ? name_printf("%s: %s", thread->name, entry->view->name) :
					  thread->name;

	if (!process->name) {
		size_t earlier = tally_add(&pids, thread->pid, 0, 0)->count - 1;

		process->name = name_printf(earlier ? "%u.%zu" : "%u", thread->pid, earlier);
	}
	return json_pack("{ss,ss,ss,ss,so,sb,so,sn,so,so,s[]}", "name", name, "processName",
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
	struct track track = {
		.report = report,
		.tables = firefox_tables_new(),
		.markers = NEW_TABLE("name", "startTime", "endTime", "phase", "category", "data"),
	};
	FILE *out = report->out;
	json_t *json = describe_track(entries);

	for (size_t i = 0; i < count; i++)
		if (entries[i].view)
			add_sample(&track, &entries[i],
				   i + 1 < count ? entries[i + 1].time : UINT64_MAX);
	if (!entries->track)
		add_markers(&track, entries->thread);

	json_object_set_new(json, "markers", firefox_with_length(track.markers));
	firefox_tables_finish(&track.tables, json);
	fputc('{', out);
	json_write_members(out, json);
	fputs(",\"samples\":", out);
	write_samples(&track, !entries->track || view_is_time(entries->view));
	fputc('}', out);

	free(track.samples);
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
	/* The viewer leaves a sample with no stack out of its totals. */
	const struct stack *no_stack = stack_push(NULL, frame_tag("no stack"));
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

			*APPEND(*entries, count) = (struct entry){
				.thread = sample->thread,
				.view = view,
				.track = track,
				.time = sample->time,
				.weight = view_weight(view, sample),
				.stack = view_stack(view, sample) ?: no_stack,
				.is_wait = sample->state,
			};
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
			categories, json_pack("{ss,ss,s[s]}", "name",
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
		json_pack("[{ss,s[sss],s[]},{ss,s[ss],s[{ss,ss,ss}]}]", "name", "Marker", "display",
			  "marker-chart", "marker-table", "timeline-overview", "data", "name",
			  "Wait", "display", "marker-chart", "marker-table", "data", "key", "waker",
			  "label", "Woken by", "format", "string");
	json_t *extra =
		json_pack("[{ss,s[{ss,ss,so}]}]", "label", "armstack", "entries", "label", "Notes",
			  "format", "list", "value", json_strings(notes, nr_notes));

	return json_pack("{si,si,ss,so,so,si,si,sb,sb,sb,so,so,so}", "version", GECKO_VERSION,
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
	size_t count;

	profile_load(report->profile, &keep_everything);
	count = list_entries(report, &entries);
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
