// SPDX-License-Identifier: GPL-2.0
/* armstack:page_fault fires once for each fault, with its outcome and duration. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "harness.h"

#define PAGES 37

static sigjmp_buf recovery;

/* Each page faulted once, in order. Returns the sum of the durations. */
static uint64_t expect_faults(struct listener *listener, char *pages, bool write,
			      enum outcome outcome)
{
	union event event;
	uint64_t total = 0;

	for (int i = 0; i < PAGES; i++) {
		EXPECT(next_event(listener, pages, PAGES, &event), true);
		EXPECT(event.fault.address & -PAGE, (uintptr_t)pages + i * PAGE);
		EXPECT(event.fault.write, write);
		EXPECT(event.fault.outcome, outcome);
		total += event.fault.duration;
	}
	EXPECT(count_events(listener, pages, PAGES), 0);
	return total;
}

static void minor_faults(void)
{
	struct listener listener = listen_to("page_fault");
	char *pages = map_pages(PAGES, MAP_PRIVATE, -1);

	read_pages(pages, PAGES);
	expect_faults(&listener, pages, false, MINOR);
	write_pages(pages, PAGES);
	expect_faults(&listener, pages, true, MINOR);
	write_pages(pages, PAGES);
	EXPECT(count_events(&listener, pages, PAGES), 0);
}

static void copy_is_also_a_fault(void)
{
	char *pages = map_pages(PAGES, MAP_PRIVATE, -1);
	struct listener faults, copies;

	write_pages(pages, PAGES);
	fork_sharer();
	faults = listen_to("page_fault");
	copies = listen_to("cow");
	write_pages(pages, PAGES);
	expect_faults(&faults, pages, true, MINOR);
	EXPECT(count_events(&copies, pages, PAGES), PAGES);
}

static long major_faults_so_far(void)
{
	struct rusage usage;

	MUST(!getrusage(RUSAGE_SELF, &usage));
	return usage.ru_majflt;
}

/* From 3.4 on, each of these drops its lock to wait for the card, and is retried. */
static void major_reads(void)
{
	char *pages = map_uncached(create_file(PAGES), PAGES);
	struct listener listener = listen_to("page_fault");
	long before = major_faults_so_far();

	read_pages(pages, PAGES);
	EXPECT(major_faults_so_far() - before, PAGES);
	expect_faults(&listener, pages, false, MAJOR);
}

static void major_writes(void)
{
	char *pages = map_uncached(create_file(PAGES), PAGES);
	struct listener listener = listen_to("page_fault");

	write_pages(pages, PAGES);
	expect_faults(&listener, pages, true, MAJOR);
}

static void duration(void)
{
	char *pages = map_uncached(create_file(PAGES), PAGES);
	struct listener listener = listen_to("page_fault");
	uint64_t start = now_ns(), elapsed, total;

	read_pages(pages, PAGES);
	elapsed = now_ns() - start;
	total = expect_faults(&listener, pages, false, MAJOR);
	ksft_print_msg("%llu of %llu ns in faults\n", total, elapsed);
	EXPECT(total <= elapsed && total > elapsed * 8 / 10, true);
}

static void recover(int signal)
{
	siglongjmp(recovery, signal);
}

static void expect_signal(char *page, bool write, int expected)
{
	int caught = sigsetjmp(recovery, true);

	if (!caught && write)
		write_pages(page, 1);
	else if (!caught)
		read_pages(page, 1);
	EXPECT(caught, expected);
}

static void expect_failures(struct listener *listener, char *pages, bool write, int expected)
{
	signal(expected, recover);
	for (int i = 0; i < PAGES; i++)
		expect_signal(pages + i * PAGE, write, expected);
	expect_faults(listener, pages, write, FAILED);
}

static void unmapped(void)
{
	struct listener listener = listen_to("page_fault");
	char *pages = map_pages(PAGES, MAP_PRIVATE, -1);

	MUST(!munmap(pages, PAGES * PAGE));
	expect_failures(&listener, pages, false, SIGSEGV);
	expect_failures(&listener, pages, true, SIGSEGV);
}

static void read_only(void)
{
	struct listener listener = listen_to("page_fault");
	char *pages = map_pages(PAGES, MAP_PRIVATE, -1);

	MUST(!mprotect(pages, PAGES * PAGE, PROT_READ));
	expect_failures(&listener, pages, true, SIGSEGV);
}

static void past_the_end_of_a_file(void)
{
	struct listener listener = listen_to("page_fault");
	char *pages = map_pages(PAGES, MAP_SHARED, create_file(0));

	expect_failures(&listener, pages, false, SIGBUS);
	expect_failures(&listener, pages, true, SIGBUS);
}

static void sent_signal(void)
{
	struct listener listener = listen_to("page_fault");
	char *page = map_pages(1, MAP_PRIVATE, -1);

	MUST(!munmap(page, PAGE));
	signal(SIGSEGV, recover);
	expect_signal(page, false, SIGSEGV);
	if (!sigsetjmp(recovery, true))
		raise(SIGSEGV);
	EXPECT(count_events(&listener, page, 1), 1);
}

static void system_call(void)
{
	char *pages = map_pages(PAGES, MAP_PRIVATE, -1);
	struct listener listener = listen_to("page_fault");
	int fd = create_file(PAGES);

	MUST(pread(fd, pages, PAGES * PAGE, 0) == PAGES * PAGE);
	expect_faults(&listener, pages, true, MINOR);
}

static const struct test tests[] = {
	{ "minor faults, reading and writing", minor_faults },
	{ "a copy is a minor fault too", copy_is_also_a_fault },
	{ "major faults reading a file count once, as getrusage() has it", major_reads },
	{ "major faults writing a private file count once", major_writes },
	{ "durations include the wait for the disk", duration },
	{ "an unmapped address fails once", unmapped },
	{ "a write to a read-only page fails once", read_only },
	{ "a page past the end of a file fails once", past_the_end_of_a_file },
	{ "a signal that no fault caused is no fault", sent_signal },
	{ "faults inside a system call", system_call },
};

int main(void)
{
	require_tracepoints();
	return run_tests_each_way(tests, ARRAY_SIZE(tests), "page_fault");
}
