// SPDX-License-Identifier: GPL-2.0
/*
 * A thread waits while its stack is pushed out to swap. The program then prints a line, and ends
 * the wait on SIGUSR1. The guest needs swap, and should have little memory.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "program.h"

#define PAGE 4096

static int ends[2];
static char *volatile stack_page;

static FRAME void while_swapped(void)
{
	char byte;

	stack_page = (char *)((uintptr_t)&byte & -PAGE);
	MUST(read(ends[0], &byte, 1) == 1);
}

static FRAME void afterwards(void)
{
	nap(200);
}

static FRAME void *run_sleeper(void *unused)
{
	/* Keeps the innermost frames off the page of the thread's own data, which others read. */
	volatile char gap[PAGE];

	gap[0] = 0;
	prctl(PR_SET_NAME, "sleeper");
	while_swapped();
	afterwards();
	return gap[0] ? unused : NULL;
}

static bool stack_is_in_memory(void)
{
	unsigned char resident;

	MUST(!mincore(stack_page, PAGE, &resident));
	return resident & 1;
}

/* Locked memory leaves the kernel only other pages to swap. If it finds none, it kills this. */
static void take_memory(void)
{
	MUST(write(open("/proc/self/oom_score_adj", O_WRONLY), "1000", 4) == 4);
	while (stack_is_in_memory())
		MUST(mmap(NULL, 16 * PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0) != MAP_FAILED);
	_exit(0);
}

int main(void)
{
	pthread_t sleeper;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	MUST(!pipe(ends) && !sigprocmask(SIG_BLOCK, &signals, NULL));
	MUST(!pthread_create(&sleeper, NULL, run_sleeper, NULL));
	nap(50);
	for (int tries = 0; tries < 5 && stack_is_in_memory(); tries++) {
		if (!fork())
			take_memory();
		MUST(wait(NULL) > 0);
	}
	dprintf(1, "%s\n", stack_is_in_memory() ? "in" : "out");
	MUST(sigwaitinfo(&signals, NULL) == SIGUSR1);
	dprintf(1, "%s\n", stack_is_in_memory() ? "in" : "out");
	MUST(write(ends[1], "", 1) == 1);
	return pthread_join(sleeper, NULL);
}
