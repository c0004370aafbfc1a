// SPDX-License-Identifier: GPL-2.0
/* armstack report: its command line. */
#include <getopt.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "formats/formats.h"
#include "symbols/detail.h"
#include "symbols/source.h"

static const char usage[] =
	"usage: armstack report [OPTIONS]\n"
	"\n"
	"Shows a recording, on the device or on the host.\n"
	"\n"
	"  -i, --input FILE     the recording: perf.data by default, - for standard input\n"
	"  -o, --output FILE    standard output by default\n"
	"      --format FORMAT  text, folded, html, firefox or pprof. By default text, or what\n"
	"                       the output's name ends in: .folded .html .json .pb.gz\n"
	"  -e, --event EVENTS   only these events, named as for record\n"
	"      --symfs DIR      look here for the device's files, by path, base name, build id\n"
	"                       and debug link; may be repeated\n"
	"  -p, --pid LIST       only these processes, by number or name\n"
	"  -t, --tid LIST       only these threads, by number or name\n"
	"      --time FROM,TO   only this part, in seconds from the start; either may be empty\n"
	"      --weight FIELD   weigh a tracepoint by a field; 'time' weighs faults by duration\n"
	"      --split FIELD    end each stack with a tracepoint's field, or with 'mapping'\n"
	"      --inline         show inlined functions as frames (on the host)\n"
	"      --lines          show each frame's file and line (on the host)\n"
	"      --function NAME  show only this function's samples, by line or by address\n"
	"      --top N          rows in each list of the text; 10 by default\n"
	"\n"
	"Examples:\n"
	"  armstack report\n"
	"  armstack report -t ui --time 2.1,2.5\n"
	"  armstack report --symfs rootfs --symfs build -o report.html\n"
	"  armstack report --symfs build --function draw_text\n"
	"  armstack report --format folded -e context-switches\n"
	"  armstack report --format folded -e faults --weight time\n"
	"  armstack report --format folded -e cow --split mapping\n";

static const struct format {
	const char *name;
	const char *suffix;
	void (*write)(const struct report *report);
} formats[] = {
	{ "text", ".txt", write_text },	    { "folded", ".folded", write_folded },
	{ "html", ".html", write_html },    { "firefox", ".json", write_firefox },
	{ "pprof", ".pb.gz", write_pprof },
};

struct options {
	const char *input;
	const char *output;
	const struct format *format;
	char **events;
	size_t nr_events;
	struct filter filter;
	const char *weight;
	const char *split;
	size_t top;
};

enum {
	OPTION_FORMAT = 256,
	OPTION_SYMFS,
	OPTION_TIME,
	OPTION_WEIGHT,
	OPTION_SPLIT,
	OPTION_TOP,
	OPTION_INLINE,
	OPTION_LINES,
	OPTION_FUNCTION,
};

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "event", required_argument, NULL, 'e' },
	{ "pid", required_argument, NULL, 'p' },
	{ "tid", required_argument, NULL, 't' },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "symfs", required_argument, NULL, OPTION_SYMFS },
	{ "time", required_argument, NULL, OPTION_TIME },
	{ "weight", required_argument, NULL, OPTION_WEIGHT },
	{ "split", required_argument, NULL, OPTION_SPLIT },
	{ "top", required_argument, NULL, OPTION_TOP },
	{ "inline", no_argument, NULL, OPTION_INLINE },
	{ "lines", no_argument, NULL, OPTION_LINES },
	{ "function", required_argument, NULL, OPTION_FUNCTION },
	/* Abbreviations of --input and --format, which would be ambiguous. */
	{ "i", required_argument, NULL, 'i' },
	{ "in", required_argument, NULL, 'i' },
	{ "f", required_argument, NULL, OPTION_FORMAT },
	{ "help", no_argument, NULL, 'h' },
	{},
};

static const struct format *format_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcmp(name, formats[i].name))
			return &formats[i];
	errx(EXIT_USAGE, "--format takes text, folded, html, firefox or pprof, not '%s'", name);
}

static const struct format *format_of_file(const char *path)
{
	for (size_t i = 0; path && i < ARRAY_SIZE(formats); i++) {
		size_t length = strlen(path), suffix = strlen(formats[i].suffix);

		if (length >= suffix && !strcasecmp(path + length - suffix, formats[i].suffix))
			return &formats[i];
	}
	return &formats[0];
}

static void add_words(char ***words, size_t *count, const char *option, char *list)
{
	char *word;

	while ((word = strsep(&list, ","))) {
		word += strspn(word, " ");
		if (!*word)
			errx(EXIT_USAGE, "%s takes a list such as 'a,b', with nothing empty",
			     option);
		*APPEND(*words, *count) = word;
	}
}

static void parse_time(struct filter *filter, char *range)
{
	char *to = strchr(range, ',');

	if (!to)
		errx(EXIT_USAGE, "--time takes FROM,TO in seconds, such as 1.5,2, not '%s'", range);
	*to++ = '\0';
	filter->from = *range ? parse_seconds("--time", range) : 0;
	filter->to = *to ? parse_seconds("--time", to) : UINT64_MAX;
	if (filter->to <= filter->from)
		errx(EXIT_USAGE, "--time must end after it begins");
}

static void parse_symfs(const char *folder)
{
	struct stat status;

	if (stat(folder, &status))
		err(1, "--symfs %s", folder);
	if (!S_ISDIR(status.st_mode))
		errx(1, "--symfs %s: give the folder that holds this file", folder);
	add_symfs(folder);
}

static void parse_option(struct options *options, int option, const char *word)
{
	struct filter *filter = &options->filter;

	switch (option) {
	case 'i':
		options->input = optarg;
		break;
	case 'o':
		options->output = optarg;
		break;
	case 'e':
		add_words(&options->events, &options->nr_events, "-e", optarg);
		break;
	case 'p':
		add_words(&filter->processes, &filter->nr_processes, "--pid", optarg);
		break;
	case 't':
		add_words(&filter->threads, &filter->nr_threads, "--tid", optarg);
		break;
	case OPTION_FORMAT:
		options->format = format_named(optarg);
		break;
	case OPTION_SYMFS:
		parse_symfs(optarg);
		break;
	case OPTION_TIME:
		parse_time(filter, optarg);
		break;
	case OPTION_WEIGHT:
		options->weight = optarg;
		break;
	case OPTION_SPLIT:
		options->split = optarg;
		break;
	case OPTION_TOP:
		options->top = parse_integer("--top", optarg, 1, 1000000);
		break;
	case OPTION_INLINE:
		wanted_detail.inlined = true;
		break;
	case OPTION_LINES:
		wanted_detail.lines = true;
		break;
	case OPTION_FUNCTION:
		wanted_detail.function = name_of(optarg);
		break;
	case 'h':
		fputs(usage, stdout);
		exit(0);
	case ':':
		errx(EXIT_USAGE, "%s needs a value: see 'armstack report --help'", word);
	default:
		errx(EXIT_USAGE, "'%s' is not an option: see 'armstack report --help'", word);
	}
}

static void check_detail(const struct options *options)
{
	if (!can_read_dwarf && (wanted_detail.inlined || wanted_detail.lines))
		errx(EXIT_USAGE,
		     "%s needs debug information, which only the host's armstack reads: copy the recording there",
		     wanted_detail.inlined ? "--inline" : "--lines");
	if (wanted_detail.function && options->format->write != write_text)
		errx(EXIT_USAGE,
		     "--function writes only text, not %s: --lines works in every format",
		     options->format->name);
	/* The function may have been inlined. */
	if (wanted_detail.function)
		wanted_detail.inlined = true;
}

static void parse_options(struct options *options, int argc, char **argv)
{
	int option;

	while ((option = getopt_long(argc, argv, ":i:o:e:p:t:h", long_options, NULL)) != -1)
		parse_option(options, option, argv[optind - 1]);
	if (optind < argc)
		errx(EXIT_USAGE, "unexpected '%s': name the recording with -i", argv[optind]);
	if (!options->format)
		options->format = format_of_file(options->output);
	check_detail(options);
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
static bool shape_view(struct view *view, const struct options *options, bool must)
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
static void choose_views(struct report *report, struct profile *profile,
			 const struct options *options)
{
	bool summed = options->format->write == write_folded;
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
static void print_notes(const struct report *report, bool in_text)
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

int cmd_report(int argc, char **argv)
{
	static struct options options = { .input = "perf.data",
					  .filter.to = UINT64_MAX,
					  .top = 10 };
	static struct profile profile;
	static struct report report = { .profile = &profile };

	parse_options(&options, argc, argv);
	perfdata_open(&profile.reader, options.input);
	profile_read_events(&profile);
	choose_views(&report, &profile, &options);
	report.top = options.top;
	report.out = report_open(options.output, options.input);
	if (options.format->write == write_pprof && isatty(fileno(report.out)))
		errx(EXIT_USAGE, "a pprof file is binary: name one with -o");

	jit_look_beside(options.input);
	profile.filter = options.filter;
	if (wanted_detail.function)
		write_function(&report);
	else
		options.format->write(&report);
	print_notes(&report, options.format->write == write_text);
	report_close(report.out);
	return 0;
}
