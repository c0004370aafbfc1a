// SPDX-License-Identifier: GPL-2.0
/* "comm;outermost;...;innermost WEIGHT", as flamegraph.pl and speedscope read it. */
#include <inttypes.h>

#include "cmd/report/formats/formats.h"

static void put_name(const char *name, FILE *out)
{
	for (;;) {
		const char *end = strchrnul(name, ';');

		fwrite_unlocked(name, 1, end - name, out);
		if (!*end)
			return;
		fputs_unlocked("\\x3b", out);
		name = end + 1;
	}
}

void write_folded(const struct report *report)
{
	struct table tallies = {};
	FILE *out = report->out;

	for (size_t i = 0; i < report->nr_views; i++)
		tally_stacks(&tallies, &report->views[i], false);
	tally_sort(&tallies);

	for (size_t i = 0; i < tallies.count; i++) {
		const struct tally *tally = tallies.entries[i];
		const struct frame *const *frames;
		size_t depth = stack_frames(tally->stack, &frames);

		put_name(tally->sample->comm, out);
		for (size_t level = 0; level < depth; level++) {
			putc_unlocked(';', out);
			put_name(frames[level]->name, out);
			if (frames[level]->kind == FRAME_KERNEL)
				fputs_unlocked("_[k]", out);
		}
		fprintf(out, " %" PRIu64 "\n", tally->weight);
	}
	table_clear(&tallies);
}
