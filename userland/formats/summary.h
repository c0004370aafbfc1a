/* SPDX-License-Identifier: GPL-2.0 */
/* The findings in sentences, which the text, the page and the JSON share. All of them are names. */
#ifndef FORMATS_SUMMARY_H
#define FORMATS_SUMMARY_H

#include "profile/findings.h"
#include "profile/own_code.h"

enum finding_kind {
	FINDING_TRIGGER,
	FINDING_DEADLOCK,
	FINDING_STALL,
	FINDING_INVERSION,
	FINDING_CPU,
	FINDING_LIMIT,
	NR_FINDING_KINDS
};

/* Such as "Stall". */
extern const char *const finding_titles[NR_FINDING_KINDS];

struct summary_line {
	enum finding_kind kind;
	const char *text;
	const struct holdup *holdup; /* of a trigger or a stall */
};

/* With the title of the report, they fit the first 15 lines. */
#define MAX_SUMMARY_LINES 10

/* Returns how many lines it has filled. */
size_t summarize(const struct findings *findings, struct summary_line *lines);

/* Such as "mutex", or NULL if it is not known. */
const char *awaits_text(enum perfdata_awaits awaits);
/* Such as "mutex settings_lock" or "/data/app.db"; NULL if the wait has no object. */
const char *object_text(const struct interval *wait);
/* Such as "load (read)". */
const char *place_text(const struct stack *stack);
const char *deadlock_text(const struct deadlock *deadlock);
const char *inversion_text(const struct contention *lock);

#endif
