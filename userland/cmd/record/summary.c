// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <unistd.h>

#include "cmd/record/record.h"

#define CLEAR_LINE "\r\033[K"

/* Rounded down, so that 100% means all. */
static double whole_share(struct event_totals totals)
{
	uint64_t tenths = totals.samples ? totals.whole * 1000 / totals.samples : 1000;

	return tenths / 10.0;
}

static void print_totals(const struct summary *summary)
{
	struct event_totals sum = {};

	for (unsigned int i = 0; i < summary->source->nr_events; i++) {
		sum.samples += summary->totals[i].samples;
		sum.whole += summary->totals[i].whole;
	}
	fprintf(stderr, "%" PRIu64 " samples in %.1f s, %.1f%% whole stacks, %" PRIu64 " lost",
		sum.samples, (double)summary->duration / NSEC_PER_SEC, whole_share(sum),
		summary->lost);
}

bool always_shows_progress;

static bool shows_progress(void)
{
	return always_shows_progress || isatty(STDERR_FILENO);
}

void clear_progress(void)
{
	if (shows_progress())
		fputs(CLEAR_LINE, stderr);
}

void show_progress(const struct summary *summary)
{
	if (!shows_progress())
		return;
	fputs(CLEAR_LINE "recording: ", stderr);
	print_totals(summary);
	fputs(" (Ctrl-C ends it) ", stderr);
}

void show_summary(const struct summary *summary, const char *output)
{
	fputs("armstack: ", stderr);
	print_totals(summary);
	fprintf(stderr, "; %" PRIu64 " KiB to %s; source: %s\n", (summary->bytes + 1023) >> 10,
		output, summary->source_name);

	for (unsigned int i = 0; summary->source->nr_events > 1 && i < summary->source->nr_events;
	     i++)
		fprintf(stderr, "  %-20s %9" PRIu64 " samples, %5.1f%% whole\n",
			summary->source->events[i].name, summary->totals[i].samples,
			whole_share(summary->totals[i]));
	if (summary->short_waits)
		fprintf(stderr,
			"  %" PRIu64
			" more waits were shorter than --min-wait, and have no stack\n",
			summary->short_waits);
	if (summary->completed)
		fprintf(stderr, "  %" PRIu64 " stacks past the dump were completed from others\n",
			summary->completed);
	if (summary->source_lost)
		warnx("to lose less, give the rings more room (-m), or lower the stack size (-s) or the rate");
}
