// SPDX-License-Identifier: GPL-2.0
/*
 * bursts pingpong: 5,000 round trips over pipes, with no pause.
 * bursts crowd: three processes fault without a pause, and a fourth 100 times. Each prints its count.
 */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "program.h"

#define ROUND_TRIPS 5000
#define DEPTH 200
#define QUIET_FAULTS 100
#define QUIET_PAUSE_MS 7

static int there[2], back[2];

static FRAME void ping(void)
{
	char byte = 0;

	MUST(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
}

static FRAME void pong(void)
{
	char byte;

	MUST(read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1);
}

static FRAME void pingpong(void)
{
	pid_t child;

	MUST(!pipe(there) && !pipe(back));
	/* The recorder goes to sleep, with no reason to expect a burst. */
	nap(600);
	child = fork();
	nap(600);
	for (int i = 0; i < ROUND_TRIPS; i++)
		child ? ping() : pong();
}

static FRAME void fault(volatile char *page)
{
	madvise((void *)page, 1, MADV_DONTNEED);
	*page = 1;
}

static FRAME void keep_faulting(const char *name, int pause, uint64_t end)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int count;

	prctl(PR_SET_NAME, name);
	for (count = 0; pause ? count < QUIET_FAULTS : nanoseconds(CLOCK_MONOTONIC) < end;
	     count++) {
		fault(page);
		if (pause)
			nap(pause);
	}
	printf("%s %d\n", name, count);
}

/* Deep stacks cost the recorder far more than they cost here. */
static FRAME void descend(int depth, const char *name, int pause, uint64_t end)
{
	if (depth)
		descend(depth - 1, name, pause, end);
	else
		keep_faulting(name, pause, end);
	NO_TAIL_CALL();
}

static void crowd(void)
{
	static const char *const names[] = { "busy1", "busy2", "busy3", "quiet" };
	uint64_t end = nanoseconds(CLOCK_MONOTONIC) + QUIET_FAULTS * QUIET_PAUSE_MS * 1000000ULL;

	for (int i = 0; i < 4; i++) {
		if (!fork()) {
			descend(DEPTH, names[i], i == 3 ? QUIET_PAUSE_MS : 0, end);
			return;
		}
	}
}

int main(int argc, char **argv)
{
	MUST(argc == 2);
	if (!strcmp(argv[1], "pingpong"))
		pingpong();
	else
		crowd();
	while (wait(NULL) > 0)
		;
	return 0;
}
