// SPDX-License-Identifier: GPL-2.0
/* errands MS: runs that long, sleeps and copies pages, on call chains that board_test.py knows. */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used))
#define PAGE 4096

/* board_test.py has these numbers too. */
enum {
	SLEEP_MS = 300,
	COPIES = 21
};

static long run_ms;

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static FRAME void count(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		;
}

static FRAME void run(void)
{
	long end = cpu_ms() + run_ms;

	while (cpu_ms() < end)
		count();
}

static FRAME void rest(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = SLEEP_MS * 1000000 }, NULL);
}

/* A leaf with no frame, so that it copies no page of its stack. */
static FRAME void write_pages(volatile char *pages)
{
	for (int i = 0; i < COPIES; i++)
		pages[i * PAGE] = 1;
}

static FRAME void copy(void)
{
	char *pages = mmap(NULL, COPIES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	write_pages(pages);
	if (!fork()) {
		write_pages(pages);
		_exit(0);
	}
	if (wait(NULL) < 0)
		err(1, "wait");
}

static FRAME void errands(void)
{
	run();
	rest();
	copy();
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "give the milliseconds to run for");
	run_ms = strtol(argv[1], NULL, 10);
	errands();
	return 0;
}
