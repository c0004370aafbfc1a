// SPDX-License-Identifier: GPL-2.0
/*
 * bench LABEL: prints what each thing that the module hooks costs as things stand, in instructions
 * under ICOUNT=1. It is the median of batches, which leaves out timer ticks.
 */
#include <sys/mman.h>

#include "harness.h"

#define BATCH 64
#define BATCHES 31
#define PAGES (BATCH * BATCHES)

static char *pages;
static int there[2], back[2];

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void write_page(int number)
{
	write_pages(pages + number * PAGE, 1);
}

/* Two wake-ups and two switches. */
static void pass_byte(int number)
{
	MUST(write(there[1], &number, 1) == 1 && read(back[0], &number, 1) == 1);
}

static pid_t start_echo(void)
{
	pid_t child;
	char byte;

	MUST(!pipe(there) && !pipe(back));
	child = fork();
	if (child)
		return child;
	for (;;)
		MUST(read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1);
}

static void map_code(int number)
{
	char *page = pages + number * PAGE;

	MUST(mmap(page, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		  0) == page);
}

static int cost_of(void (*step)(int number))
{
	int costs[BATCHES];

	for (int i = 0; i < BATCHES; i++) {
		uint64_t start = now_ns();

		for (int j = 0; j < BATCH; j++)
			step(i * BATCH + j);
		costs[i] = (now_ns() - start) / BATCH;
		/* Lets a recorder empty its ring, so that no sample is dropped. */
		usleep(20000);
	}
	qsort(costs, BATCHES, sizeof(*costs), compare);
	return costs[BATCHES / 2];
}

int main(int argc, char **argv)
{
	int zero_fill, copy, round_trip;
	pid_t child;

	pages = map_pages(PAGES, MAP_PRIVATE, -1);
	zero_fill = cost_of(write_page);
	child = start_echo();
	copy = cost_of(write_page);
	round_trip = cost_of(pass_byte);
	end_child(child);
	printf("%-40s %10d %10d %10d %10d\n", argc > 1 ? argv[1] : "", zero_fill, copy, round_trip,
	       cost_of(map_code));
	return 0;
}
