// SPDX-License-Identifier: GPL-2.0
/* armstack report: its command line. */
#include <unistd.h>

#include "cmd/report_options.h"
#include "symbols/detail.h"

static const char usage_head[] =
	"usage: armstack report [OPTIONS]\n"
	"\n"
	"Shows a recording, on the device or on the host.\n"
	"\n"
	"  -i, --input FILE     the recording: perf.data by default, - for standard input\n"
	"  -o, --output FILE    standard output by default\n"
	"      --format FORMAT  text, json, folded, html, firefox or pprof. By default text, or\n"
	"                       by the output's name: .folded .html .json (firefox) .pb.gz\n";

static const char usage_tail[] =
	"      --function NAME  show only this function's samples, by line or by address\n"
	"      --callers NAME   show this function's callers and callees, with self and total\n"
	"\n"
	"Examples:\n"
	"  armstack report\n"
	"  armstack report -t ui --time 2.1,2.5\n"
	"  armstack report --symfs rootfs --symfs build -o report.html\n"
	"  armstack report --symfs build --function draw_text\n"
	"  armstack report --callers malloc\n"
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
	{ "pprof", ".pb.gz", write_pprof }, { "json", NULL, write_json },
};

static const struct option own_options[] = {
	{ "callers", required_argument, NULL, FIRST_OWN_OPTION },
	{},
};

static const char *callers_of;

static void parse_own(int option __always_unused)
{
	callers_of = name_of(optarg);
}

static void check_one_function(const struct format *format)
{
	if (wanted_detail.function && format->write != write_text)
		errx(EXIT_USAGE,
		     "--function writes only text, not %s: --lines works in every format",
		     format->name);
	if (callers_of && format->write != write_text)
		errx(EXIT_USAGE, "--callers writes only text, not %s", format->name);
	if (callers_of && wanted_detail.function)
		errx(EXIT_USAGE, "--callers and --function are separate reports: give one");
}

static const struct format *choose_format(const struct report_options *options)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (asks_for_format(options, formats[i].name, formats[i].suffix))
			return &formats[i];
	if (options->format)
		errx(EXIT_USAGE,
		     "--format takes text, json, folded, html, firefox or pprof, not '%s'",
		     options->format);
	return &formats[0];
}

int cmd_report(int argc, char **argv)
{
	static const struct report_command command = { "report", usage_head, usage_tail,
						       own_options, parse_own };
	static struct report_options options;
	static struct profile profile;
	static struct report report = { .profile = &profile };
	const struct format *format;

	parse_report_options(&options, &command, argc, argv);
	format = choose_format(&options);
	if (optind < argc)
		errx(EXIT_USAGE, "unexpected '%s': name the recording with -i", argv[optind]);
	check_one_function(format);
	options.input = options.input ?: "perf.data";

	open_recording(&report, &options, options.input);
	choose_views(&report, &options, format->write == write_folded);
	report.out = report_open(options.output, options.input);
	if (format->write == write_pprof && isatty(fileno(report.out)))
		errx(EXIT_USAGE, "a pprof file is binary: name one with -o");

	jit_look_beside(options.input);
	if (wanted_detail.function)
		write_function(&report);
	else if (callers_of)
		write_callers(&report, callers_of);
	else
		format->write(&report);
	print_notes(&report, format->write == write_text);
	report_close(report.out);
	return 0;
}
