/* SPDX-License-Identifier: GPL-2.0 */
/* The options of the commands that read recordings, and what they make of a recording. */
#ifndef CMD_REPORT_OPTIONS_H
#define CMD_REPORT_OPTIONS_H

#include <getopt.h>

#include "cmd/commands.h"
#include "formats/formats.h"

/* --symfs and the options of wanted_detail take effect at once, and so are not here. */
struct report_options {
	const char *input, *output, *format; /* each may be NULL */
	char **events;
	size_t nr_events;
	struct filter filter;
	const char *weight;
	const char *split;
	size_t top;
};

/* The values of a command's own long options begin here. */
#define FIRST_OWN_OPTION 512

struct report_command {
	const char *name;
	const char *usage_head, *usage_tail; /* around the lines of the shared options */
	const struct option *own_options; /* or NULL */
	void (*parse_own)(int option);
};

/* report_options.c */

/* Exits on a mistake or --help. Leaves the words that are not options at argv[optind]. */
void parse_report_options(struct report_options *options, const struct report_command *command,
			  int argc, char **argv);

/* By --format, or without one by the end of the output's name. The suffix may be NULL. */
bool asks_for_format(const struct report_options *options, const char *name, const char *suffix);

/* report_setup.c */

/* Opens the report's profile, and reads its events. */
void open_recording(struct report *report, const struct report_options *options, const char *path);

/* If the views are to be summed, only those in one unit are taken. */
void choose_views(struct report *report, const struct report_options *options, bool summed);

/* On standard error, once the report is written. */
void print_notes(const struct report *report, bool in_text);

#endif
