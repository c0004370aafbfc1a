// SPDX-License-Identifier: GPL-2.0
/* armstack diff: its command line, and the gate of --fail-above. */
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "cmd/report_options.h"
#include "formats/diff.h"
#include "symbols/detail.h"

/* A function that grows by less than this share of its event's weight cannot fail the gate. */
#define LEAST_SHARE 0.01

static const char usage_head[] =
	"usage: armstack diff [OPTIONS] A B\n"
	"\n"
	"Shows what changed from recording A to recording B, by function and by stack.\n"
	"Either may be - for standard input.\n"
	"\n"
	"      --fail-above PERCENT\n"
	"                       exit with 1 if an event or a function grew by more than this,\n"
	"                       and by more than noise\n"
	"      --scale HOW      multiply A by a number, by the ratio of the lengths ('length'),\n"
	"                       or by what fits best ('auto', the default)\n"
	"  -o, --output FILE    standard output by default\n"
	"      --format FORMAT  text, folded or html. By default text, or what the output's\n"
	"                       name ends in: .folded .html\n";

static const char usage_tail[] =
	"      --function NAME  only the samples that have this function in their stack\n"
	"\n"
	"Examples:\n"
	"  armstack diff old.data new.data\n"
	"  armstack diff old.data new.data --symfs old-build --symfs new-build -o diff.html\n"
	"  armstack diff old.data new.data -e cpu-clock --scale 1 --fail-above 10\n";

enum {
	OPTION_FAIL_ABOVE = FIRST_OWN_OPTION,
	OPTION_SCALE
};

static const struct option own_options[] = {
	{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
	{ "scale", required_argument, NULL, OPTION_SCALE },
	{},
};

static const struct format {
	const char *name;
	const char *suffix;
	void (*write)(const struct comparison *comparison, const struct report *report);
} formats[] = {
	{ "text", ".txt", write_diff_text },
	{ "html", ".html", write_diff_html },
	{ "folded", ".folded", write_diff_folded },
};

static struct {
	bool has_limit;
	double limit; /* as a percentage */
	enum scaling scaling;
	double factor;
} own;

static void parse_own(int option)
{
	char *end;
	double number = strtod(optarg, &end);

	if (option == OPTION_FAIL_ABOVE) {
		if (end == optarg || (*end && strcmp(end, "%")) || !(number >= 0 && number <= 1e9))
			errx(EXIT_USAGE, "--fail-above takes a percentage, such as 7.5, not '%s'",
			     optarg);
		own.has_limit = true;
		own.limit = number;
	} else if (!strcmp(optarg, "auto") || !strcmp(optarg, "length")) {
		own.scaling = *optarg == 'a' ? SCALE_AUTO : SCALE_BY_LENGTH;
	} else if (!*end && number >= 1e-6 && number <= 1e6) {
		own.scaling = SCALE_BY_FACTOR;
		own.factor = number;
	} else {
		errx(EXIT_USAGE, "--scale takes auto, length or a number such as 1.5, not '%s'",
		     optarg);
	}
}

static const struct format *choose_format(const struct report_options *options)
{
	static const char *const report_only[] = { ".json", ".pb.gz" };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (asks_for_format(options, formats[i].name, formats[i].suffix))
			return &formats[i];
	if (options->format)
		errx(EXIT_USAGE, "diff's --format takes text, folded or html, not '%s'",
		     options->format);
	for (size_t i = 0; i < ARRAY_SIZE(report_only); i++)
		if (asks_for_format(options, "", report_only[i]))
			errx(EXIT_USAGE, "diff writes text, folded or html, and no %s file",
			     report_only[i]);
	return &formats[0];
}

static bool is_same_view(const struct view *a, const struct view *b)
{
	return !strcmp(a->name, b->name) && !strcmp(a->unit, b->unit);
}

/* cpu-clock and task-clock measure the same, and perf chooses one or the other by itself. */
static const struct view *find_partner(const struct report *report, const struct view *view)
{
	const struct view *partner = NULL;

	for (size_t i = report->nr_views; i--;) {
		const struct view *other = &report->views[i];

		if (is_same_view(view, other))
			return other;
		if (view->event->kind == EVENT_CLOCK && other->event->kind == EVENT_CLOCK)
			partner = other;
	}
	return partner;
}

static const char *list_views(const struct report *report)
{
	const char *list = "";

	for (size_t i = 0; i < report->nr_views; i++)
		list = name_printf("%s%s%s", list, i ? ", " : "", report->views[i].name);
	return list;
}

static void pair_views(struct comparison *comparison, const struct report *reports)
{
	for (enum side side = BEFORE; side < NR_SIDES; side++) {
		for (size_t i = 0; i < reports[side].nr_views; i++) {
			const struct view *view = &reports[side].views[i];
			const struct view *partner = find_partner(&reports[!side], view);

			if (!partner)
				add_note("%s is left out: only %s has it", view->name,
					 reports[side].profile->reader.input.name);
			else if (side == AFTER)
				*APPEND(comparison->views, comparison->nr_views) =
					(struct compared_view){ view, .first_view = partner };
		}
	}
	if (!comparison->nr_views)
		errx(1, "the recordings have no event in common: %s has %s, and %s has %s",
		     reports[BEFORE].profile->reader.input.name, list_views(&reports[BEFORE]),
		     reports[AFTER].profile->reader.input.name, list_views(&reports[AFTER]));
}

/* A gate must not pass because the program never ran. */
static void check_samples(const struct comparison *comparison)
{
	double counts[NR_SIDES] = {};

	for (size_t i = 0; i < comparison->nr_views; i++)
		for (enum side side = BEFORE; side < NR_SIDES; side++)
			counts[side] += comparison->views[i].all.recorded[side].count;
	if (wanted_detail.function && !counts[BEFORE] && !counts[AFTER])
		errx(1,
		     "no sample is in a function named '%s': spell it as the report does, without parameters",
		     wanted_detail.function);
	for (enum side side = BEFORE; side < NR_SIDES; side++)
		if (own.has_limit && !counts[side] && !wanted_detail.function)
			errx(1, "%s has no samples, so --fail-above has nothing to compare",
			     comparison->profiles[side]->reader.input.name);
}

static void print_diff_notes(const struct comparison *comparison, bool in_text, FILE *out)
{
	const char *const *notes;
	size_t count = get_notes(&notes);

	fflush(out);
	if (in_text && isatty(fileno(out)))
		return;
	for (size_t i = 0; i < count; i++)
		if (concerns_comparison(notes[i]))
			warnx("%s", notes[i]);
	if (comparison->scale != 1)
		warnx("%s", comparison->scale_text);
	for (enum side side = BEFORE; !in_text && side < NR_SIDES; side++) {
		const struct profile *profile = comparison->profiles[side];

		for (size_t i = 0; i < profile->nr_events; i++)
			if (profile->events[i].nr_cut)
				warnx("%s: %s: %" PRIu64 " of %" PRIu64 " stacks are incomplete",
				      profile->reader.input.name, profile->events[i].name,
				      profile->events[i].nr_cut, profile->events[i].nr_recorded);
	}
}

static bool is_above_limit(const struct comparison *comparison, const struct compared_view *view,
			   const struct change *change)
{
	double growth = change->after - change->before, whole = view->all.before;

	/* A program that hardly waits would fail on a few more switches. */
	if (view->view->event->kind == EVENT_WAITS)
		whole = fmax(whole, profile_length(comparison->profiles[AFTER]));
	if (is_noise(change) || growth < fmin(LEAST_SHARE, own.limit / 100) * whole)
		return false;
	/* A new function may be an old one by another name, which adds nothing to the whole. */
	if (!change->before)
		return fmin(growth, view->all.after - view->all.before) > own.limit / 100 * whole;
	return growth > own.limit / 100 * change->before;
}

/* Names the first offender of each event. */
static bool fails_gate(const struct comparison *comparison, const struct report *report)
{
	bool failed = false;

	for (size_t i = 0; i < comparison->nr_views; i++) {
		const struct compared_view *view = &comparison->views[i];
		const struct change *change = NULL;
		const char *name = "the total";

		for (size_t n = 0; !change && n < view->functions.count; n++) {
			const struct compared *function = view->functions.entries[n];

			if (is_above_limit(comparison, view, &function->total)) {
				change = &function->total;
				name = function->frame->name;
			}
		}
		if (!change && is_above_limit(comparison, view, &view->all))
			change = &view->all;
		if (change)
			warnx("%s: %s grew by more than %g%%: %s", view->view->name, name,
			      own.limit, change_text(report, view->view, change));
		failed = failed || change;
	}
	return failed;
}

static void take_paths(const char **paths, const struct report_options *options, int argc,
		       char **argv)
{
	if (options->input)
		errx(EXIT_USAGE,
		     "diff takes no -i: name both recordings, as in 'armstack diff A B'");
	if (argc - optind != NR_SIDES)
		errx(EXIT_USAGE, "diff takes two recordings, not %d: see 'armstack diff --help'",
		     argc - optind);
	paths[BEFORE] = argv[optind];
	paths[AFTER] = argv[optind + 1];
	if (!strcmp(paths[BEFORE], "-") && !strcmp(paths[AFTER], "-"))
		errx(EXIT_USAGE, "only one of the recordings can be the standard input");
}

int cmd_diff(int argc, char **argv)
{
	static const struct report_command command = { "diff", usage_head, usage_tail, own_options,
						       parse_own };
	static struct report_options options;
	static struct profile profiles[NR_SIDES];
	static struct report reports[NR_SIDES];
	static struct comparison comparison;
	struct report *report = &reports[AFTER];
	const struct format *format;
	const char *paths[NR_SIDES];

	parse_report_options(&options, &command, argc, argv);
	format = choose_format(&options);
	take_paths(paths, &options, argc, argv);
	for (enum side side = BEFORE; side < NR_SIDES; side++) {
		reports[side].profile = &profiles[side];
		comparison.profiles[side] = &profiles[side];
		open_recording(&reports[side], &options, paths[side]);
		choose_views(&reports[side], &options, format->write == write_diff_folded);
	}
	pair_views(&comparison, reports);
	report_spare(options.output, paths[BEFORE]);
	report->out = report_open(options.output, paths[AFTER]);

	comparison_load(&comparison, paths);
	check_samples(&comparison);
	choose_scale(&comparison, own.scaling, own.factor);
	comparison_judge(&comparison);
	format->write(&comparison, report);
	print_diff_notes(&comparison, format->write == write_diff_text, report->out);
	report_close(report->out);
	return own.has_limit && fails_gate(&comparison, report);
}
