/* SPDX-License-Identifier: GPL-2.0 */
/* The sections of the text report, and what they share. */
#ifndef FORMATS_TEXT_H
#define FORMATS_TEXT_H

#include "formats/formats.h"
#include "profile/findings.h"

/* Such as "12.3 ms". Both return names. */
const char *duration_text(uint64_t nanoseconds);
const char *weight_text(const struct report *report, const struct view *view, uint64_t weight);

/* What was recorded, how many samples there are, and the notes. */
void print_outline(const struct report *report);
void print_heading(const struct report *report, const char *format, ...) __printf(2, 3);

/* Innermost first: the kernel's frames as a paragraph, then a line for each of the user's. */
void print_stack(const struct report *report, const struct stack *stack, int indent);

/* text_findings.c */

void print_findings(const struct report *report, const struct findings *findings);
/* The lists of locks, files and wake-ups. */
void print_awaited(const struct report *report, const struct findings *findings);

/* text_threads.c */

void print_threads(const struct report *report);
void print_longest_waits(const struct report *report, const struct holdups *holdups);

/* text_views.c */

const char *view_title(const struct view *view);

/* What the report says of one view, summed as the samples are read. */
struct section {
	const struct report *report;
	const struct view *view;
	const char *title;
	uint64_t total;
	struct table stacks, functions, mappings;
	struct table *fields; /* for each of the event's */
};

struct section section_new(const struct report *report, const struct view *view);
void section_add(struct section *section, const struct sample *sample);
void print_section(struct section *section);

#endif
