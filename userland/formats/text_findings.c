// SPDX-License-Identifier: GPL-2.0
/* The text report: its summary, and its lists of locks, files and wake-ups. */
#include <inttypes.h>

#include "formats/summary.h"
#include "formats/text.h"

#define MAX_PARTIES 3

void print_findings(const struct report *report, const struct findings *findings)
{
	struct summary_line lines[MAX_SUMMARY_LINES];
	size_t count = summarize(findings, lines);

	print_heading(report, "Summary");
	for (size_t i = 0; i < count; i++)
		fprintf(report->out, "%s: %s\n", finding_titles[lines[i].kind], lines[i].text);
}

static void print_parties(FILE *out, const char *role, const struct table *parties)
{
	for (size_t i = 0; i < parties->count && i < MAX_PARTIES; i++) {
		const struct party *party = parties->entries[i];
		const char *function = place_of(party->stack).function;

		fprintf(out, "%24s %s %s%s%s, %s\n", "", role, thread_text(party->thread),
			function ? " in " : "", function ?: "", duration_text(party->time));
	}
	if (parties->count > MAX_PARTIES)
		fprintf(out, "%24s and %zu more\n", "", parties->count - MAX_PARTIES);
}

static void print_contentions(const struct report *report, const struct table *table, bool of_locks)
{
	FILE *out = report->out;

	if (table->count)
		print_heading(report, "%s",
			      of_locks ? "Locks by time lost" : "Files by time waited");
	for (size_t i = 0; i < table->count && i < report->top; i++) {
		const struct contention *each = table->entries[i];

		fprintf(out, "%12s %7" PRIu64 "x  %s", duration_text(each->time), each->count,
			each->object->name);
		if (of_locks)
			fprintf(out, "  (%s in %s)", awaits_text(each->awaits) ?: "futex",
				thread_text(each->process));
		fputs(each->is_idle ? "  (idle)\n" : "\n", out);
		print_parties(out, "waited for by", &each->waiters);
		if (of_locks)
			print_parties(out,
				      each->awaits == PERFDATA_AWAITS_CONDITION ? "signalled by" :
										  "released by",
				      &each->releasers);
		if (each->inverted_thread)
			fprintf(out, "%24s priority inversion: %s\n", "", inversion_text(each));
	}
	if (table->count > report->top)
		fprintf(out, "and %zu more\n", table->count - report->top);
}

static void print_wakeups(const struct report *report, const struct table *table)
{
	const struct profile *profile = report->profile;
	FILE *out = report->out;

	if (table->count)
		print_heading(report, "Threads by wake-ups a second");
	for (size_t i = 0; i < table->count && i < report->top; i++) {
		const struct wakeups *each = table->entries[i];

		fprintf(out, "%10.1f/s %7" PRIu64 "x  %s", profile_rate(profile, each->count),
			each->count, thread_text(each->thread));
		for (size_t n = 0; n < each->wakers.count && n < MAX_PARTIES; n++) {
			const struct party *waker = each->wakers.entries[n];

			fprintf(out, "%s %" PRIu64 " from %s", n ? "," : ":", waker->count,
				waker->thread ? thread_text(waker->thread) :
						"timers and interrupts");
		}
		fputc('\n', out);
	}
	if (table->count > report->top)
		fprintf(out, "and %zu more\n", table->count - report->top);
}

void print_awaited(const struct report *report, const struct findings *findings)
{
	print_contentions(report, &findings->locks, true);
	print_contentions(report, &findings->files, false);
	print_wakeups(report, &findings->wakeups);
}
