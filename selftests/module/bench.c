// SPDX-License-Identifier: GPL-2.0
/*
 * bench LABEL: prints what a fault costs as things stand, in instructions under ICOUNT=1.
 * It is the median of batches, which leaves out timer ticks.
 */
#include <sys/mman.h>

#include "harness.h"

#define BATCH 64
#define BATCHES 31
#define PAGES (BATCH * BATCHES)

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static int cost_of_writing(char *pages)
{
	int costs[BATCHES];

	for (int i = 0; i < BATCHES; i++) {
		uint64_t start = now_ns();

		write_pages(pages + i * BATCH * PAGE, BATCH);
		costs[i] = (now_ns() - start) / BATCH;
		/* Lets a recorder empty its ring, so that no sample is dropped. */
		usleep(20000);
	}
	qsort(costs, BATCHES, sizeof(*costs), compare);
	return costs[BATCHES / 2];
}

int main(int argc, char **argv)
{
	char *pages = map_pages(PAGES, MAP_PRIVATE, -1);
	int zero_fill = cost_of_writing(pages);
	pid_t child = fork_sharer();
	int copy = cost_of_writing(pages);

	end_child(child);
	printf("%-40s %10d %10d\n", argc > 1 ? argv[1] : "", zero_fill, copy);
	return 0;
}
