// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <unistd.h>

#include "cmd/record/summary.h"

#define CLEAR_LINE "\r\033[K"

static struct event_totals all_events(const struct recorder *recorder)
{
	struct event_totals sum = {};

	for (unsigned int i = 0; i < recorder->plan->nr_events; i++) {
		sum.samples += recorder->totals[i].samples;
		sum.whole += recorder->totals[i].whole;
	}
	return sum;
}

/* Rounded down, so that 100% means all. */
static double whole_share(struct event_totals totals)
{
	uint64_t tenths = totals.samples ? totals.whole * 1000 / totals.samples : 1000;

	return tenths / 10.0;
}

static double seconds(const struct recorder *recorder)
{
	return (double)(recorder->time - recorder->start) / NSEC_PER_SEC;
}

static void print_totals(const struct recorder *recorder)
{
	struct event_totals sum = all_events(recorder);

	fprintf(stderr, "%" PRIu64 " samples in %.1f s, %.1f%% whole stacks, %" PRIu64 " lost",
		sum.samples, seconds(recorder), whole_share(sum), recorder->lost);
}

void clear_progress(void)
{
	if (isatty(STDERR_FILENO))
		fputs(CLEAR_LINE, stderr);
}

void show_progress(const struct recorder *recorder)
{
	if (!isatty(STDERR_FILENO))
		return;
	fputs(CLEAR_LINE "recording: ", stderr);
	print_totals(recorder);
	fputs(" (Ctrl-C ends it) ", stderr);
}

void show_summary(const struct recorder *recorder, const char *output)
{
	fputs("armstack: ", stderr);
	print_totals(recorder);
	fprintf(stderr, "; %" PRIu64 " KiB to %s\n", (recorder->out->written + 1023) >> 10, output);

	for (unsigned int i = 0; recorder->plan->nr_events > 1 && i < recorder->plan->nr_events;
	     i++)
		fprintf(stderr, "  %-20s %9" PRIu64 " samples, %5.1f%% whole\n",
			recorder->plan->events[i].name, recorder->totals[i].samples,
			whole_share(recorder->totals[i]));
	if (recorder->completed)
		fprintf(stderr, "  %" PRIu64 " stacks past the dump were completed from others\n",
			recorder->completed);
	if (recorder->lost)
		warnx("to lose less, give the rings more room (-m), or lower the stack size (-s) or the rate");
}
