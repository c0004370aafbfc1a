/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of a comparison. Write errors are left in the stream for the caller. */
#ifndef FORMATS_DIFF_H
#define FORMATS_DIFF_H

#include "formats/formats.h"
#include "profile/compare.h"

/* The report is that of the second recording. It gives the output, and the length of each list. */
void write_diff_text(const struct comparison *comparison, const struct report *report);
void write_diff_html(const struct comparison *comparison, const struct report *report);
void write_diff_folded(const struct comparison *comparison, const struct report *report);

/* Such as "+12.3 ms (+20.0%), from 61.5 ms to 73.8 ms". It is a name. */
const char *change_text(const struct report *report, const struct view *view,
			const struct change *change);

/* Whether a note is worth showing for a comparison. */
bool concerns_comparison(const char *note);

#endif
