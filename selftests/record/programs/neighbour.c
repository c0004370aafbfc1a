// SPDX-License-Identifier: GPL-2.0
/* neighbour SCENE NUMBER [COMMAND]: programs that share a device with the recorder. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "program.h"

#define CHUNK (64 << 10)
#define MS 1000000ULL
#define SETTLE_MS 200

/* The number that follows the label in a file of /proc, or 0 if the file has gone. */
static long number_in(const char *path, const char *label)
{
	char text[256] = "";
	int fd = open(path, O_RDONLY);
	ssize_t size = read(fd, text, sizeof(text) - 1);

	close(fd);
	return size > 0 ? strtol(strstr(text, label) + strlen(label), NULL, 10) : 0;
}

static long free_kib(void)
{
	return number_in("/proc/meminfo", "MemFree:");
}

static void *take(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(memory != MAP_FAILED);
	return memset(memory, 1, size);
}

/* Takes all the memory but so many KiB, says so, and then needs a little more for each request. */
static FRAME void serve(long left)
{
	/* The kernel frees an earlier recorder's rings only after a grace period. */
	do {
		while (free_kib() > left)
			take(CHUNK);
		nap(SETTLE_MS);
	} while (free_kib() > left);
	dprintf(STDOUT_FILENO, "%ld\n", free_kib());
	for (;;) {
		munmap(take(CHUNK), CHUNK);
		nap(10);
	}
}

/* Takes memory until that process has lost its own, which is long before it can be waited for. */
static void crowd_out(long pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%ld/statm", pid);
	while (number_in(path, "")) {
		take(CHUNK);
		nap(5);
	}
}

/* Prints the longest time that it went without the CPU, and all the time that it had, in ms. */
static FRAME void work(long milliseconds)
{
	uint64_t now = nanoseconds(CLOCK_MONOTONIC), end = now + milliseconds * MS, longest = 0;

	while (now < end) {
		uint64_t before = now;

		for (volatile int i = 0; i < 10000; i++)
			;
		now = nanoseconds(CLOCK_MONOTONIC);
		if (now - before > longest)
			longest = now - before;
	}
	printf("%llu %llu\n", longest / MS, nanoseconds(CLOCK_THREAD_CPUTIME_ID) / MS);
}

static FRAME void fault_under(int depth, volatile char *page)
{
	if (depth) {
		fault_under(depth - 1, page);
	} else {
		for (int i = 0; i < 100; i++) {
			madvise((void *)page, 1, MADV_DONTNEED);
			*page = 1;
		}
	}
	NO_TAIL_CALL();
}

/* From above the recorder's priority, makes samples that cost it far more than they cost here. */
static FRAME void flood(long milliseconds)
{
	uint64_t end = nanoseconds(CLOCK_MONOTONIC) + milliseconds * MS;
	char *page = take(1);

	MUST(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 2 }));
	while (nanoseconds(CLOCK_MONOTONIC) < end) {
		fault_under(1900, page);
		nap(3);
	}
}

/* Runs a command in a process group of its own, and kills the group after so many microseconds. */
static void kill_after(long microseconds, char **command)
{
	pid_t child = fork();
	int status;

	MUST(child >= 0);
	setpgid(child, child);
	if (!child) {
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	usleep(microseconds);
	MUST(!kill(-child, SIGKILL));
	MUST(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
}

int main(int argc, char **argv)
{
	long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (argc == 3 && !strcmp(argv[1], "serve"))
		serve(number);
	else if (argc == 3 && !strcmp(argv[1], "crowd-out"))
		crowd_out(number);
	else if (argc == 3 && !strcmp(argv[1], "work"))
		work(number);
	else if (argc == 3 && !strcmp(argv[1], "flood"))
		flood(number);
	else if (argc > 3 && !strcmp(argv[1], "kill-after"))
		kill_after(number, argv + 3);
	else
		errx(2, "no such scene");
	return 0;
}
