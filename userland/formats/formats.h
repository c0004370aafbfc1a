/* SPDX-License-Identifier: GPL-2.0 */
/* One function for each output format. Write errors are left in the stream for the caller. */
#ifndef FORMATS_FORMATS_H
#define FORMATS_FORMATS_H

#include "profile/listener.h"
#include "profile/view.h"

struct report {
	struct profile *profile; /* which the format loads, with a listener of its choice */
	struct view *views;
	size_t nr_views;
	size_t top; /* rows in each list of the text */
	FILE *out;
};

void write_text(const struct report *report);
void write_function(const struct report *report); /* as text, the one in wanted_detail */
void write_callers(const struct report *report, const char *function); /* as text; it is a name */
void write_folded(const struct report *report);
void write_json(const struct report *report);
void write_html(const struct report *report);
void write_firefox(const struct report *report);
void write_pprof(const struct report *report);

/* output.c */

/*
 * A regular file is replaced only by report_close(), and only if all went well. NULL and "-"
 * are the standard output. Both exit with a message when they fail.
 */
FILE *report_open(const char *path, const char *input);
void report_close(FILE *out);

/* Exits if the output is this recording. report_open() does that for its own input. */
void report_spare(const char *path, const char *input);

#endif
