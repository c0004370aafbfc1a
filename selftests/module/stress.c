// SPDX-License-Identifier: GPL-2.0
/*
 * stress [CYCLES]: load the module, trace and unload it again and again during a storm of faults.
 * The guest fails the run if the kernel warns.
 */
#include <glob.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "harness.h"

#define PAGES 16
#define WARM_UP_CYCLES 4

static sigjmp_buf recovery;

static void copy_pages(int file)
{
	char *pages = map_pages(PAGES, MAP_PRIVATE, file);
	pid_t child;

	write_pages(pages, PAGES);
	child = fork_sharer();
	write_pages(pages, PAGES);
	end_child(child);
	munmap(pages, PAGES * PAGE);
}

static void read_forever(int file)
{
	for (;;) {
		char *pages = map_uncached(file, PAGES);

		read_pages(pages, PAGES);
		munmap(pages, PAGES * PAGE);
	}
}

/* The child dies in the middle of a fault. */
static void wait_for_disk(int file)
{
	pid_t child = fork();

	if (!child)
		read_forever(file);
	usleep(5000);
	end_child(child);
	/* QEMU's card is read with interrupts off, which would starve everything else. */
	usleep(50000);
}

static void recover(int signal)
{
	siglongjmp(recovery, signal);
}

static void fail_faults(int file)
{
	char *pages = map_pages(PAGES + 1, MAP_SHARED, file);

	signal(SIGBUS, recover);
	signal(SIGSEGV, recover);
	if (!sigsetjmp(recovery, true))
		read_pages(pages, PAGES + 1);
	munmap(pages, (PAGES + 1) * PAGE);
	if (!sigsetjmp(recovery, true))
		read_pages(pages, 1);
}

static void (*const storms[])(int file) = { copy_pages, wait_for_disk, fail_faults };

/* Returns whether the module saw this process copy a page. */
static bool cycle(int number)
{
	char *page = map_pages(1, MAP_PRIVATE, -1);
	struct listener listener;
	pid_t child;
	bool seen;

	write_pages(page, 1);
	child = fork_sharer();
	EXPECT(load_module(number % 4 ? "" : "max_faults=2"), 0);
	listener = listen_to("cow");
	write_text(EVENTS "/enable", "1");
	write_pages(page, 1);
	seen = count_events(&listener, page, 1) == 1 || atoi(read_text(MISSED));
	end_child(child);
	stop_listening(&listener);
	munmap(page, PAGE);
	usleep(2000);
	/* Mostly, ftrace is still listening. */
	if (number % 3 == 0)
		write_text(EVENTS "/enable", "0");
	EXPECT(unload_module(), 0);
	return seen;
}

static int cycle_in_a_storm(int cycles)
{
	volatile bool *calm = (bool *)map_pages(1, MAP_SHARED, -1);
	int seen = 0, status;

	for (size_t i = 0; i < ARRAY_SIZE(storms); i++) {
		int file = create_file(PAGES);

		if (!fork()) {
			/* The cycles sleep often enough: they need not queue for a CPU as well. */
			setpriority(PRIO_PROCESS, 0, 15);
			while (!*calm)
				storms[i](file);
			_exit(0);
		}
		close(file);
	}
	for (int i = 1; i <= cycles; i++) {
		seen += cycle(i);
		if (i % 50 == 0)
			ksft_print_msg("%d cycles\n", i);
	}
	*calm = true;
	while (wait(&status) > 0)
		EXPECT(status, 0);
	munmap((void *)calm, PAGE);
	return seen;
}

/* Objects in use in every slab cache, and areas from vmalloc(), which modules are. */
static long kernel_allocations(void)
{
	long count = 0;
	glob_t caches;

	/* RCU frees some late, and one cache's objects pin another's. */
	for (int i = 0; i < 3; i++) {
		sync();
		write_text("/proc/sys/vm/drop_caches", "3");
		usleep(300000);
	}
	MUST(!glob("/sys/kernel/slab/*/shrink", 0, NULL, &caches));
	for (size_t i = 0; i < caches.gl_pathc; i++)
		write_text(caches.gl_pathv[i], "1");
	globfree(&caches);

	for (const char *line = read_text("/proc/slabinfo"); *line; line = strchr(line, '\n') + 1)
		count += atol(strchr(line, ' '));
	for (const char *line = read_text("/proc/vmallocinfo"); *line; line++)
		count += *line == '\n';
	return count;
}

int main(int argc, char **argv)
{
	int cycles = argc > 1 ? atoi(argv[1]) : 1000, seen;
	long before, growth;

	require_module();
	if (cycles < 1)
		ksft_exit_fail_msg("%s is not a number of cycles\n", argv[1]);
	ksft_print_header();
	ksft_set_plan(2);

	cycle_in_a_storm(WARM_UP_CYCLES);
	kernel_allocations();
	before = kernel_allocations();
	seen = cycle_in_a_storm(cycles);
	growth = kernel_allocations() - before;

	ksft_test_result(seen == cycles, "%d of %d cycles traced and unloaded\n", seen, cycles);
	/* The kernel's own caches move by some dozens. A leak is at least one for each cycle. */
	ksft_test_result(growth < 200 + cycles / 4, "kernel allocations changed by %+ld\n", growth);
	ksft_finished();
}
