// SPDX-License-Identifier: GPL-2.0
/* armstack:cow fires once for each page that a fault copies, and for nothing else. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "harness.h"

#define PAGES 37
#define RACED_PAGES 2000

/* Each page was copied once, in order. */
static void expect_copies(struct listener *listener, char *pages, bool anon, bool remote)
{
	union event event;

	for (int i = 0; i < PAGES; i++) {
		EXPECT(next_event(listener, pages, PAGES, &event), true);
		EXPECT(event.cow.address, (uintptr_t)pages + i * PAGE);
		EXPECT(event.cow.anon, anon);
		EXPECT(event.cow.remote, remote);
	}
	EXPECT(count_events(listener, pages, PAGES), 0);
}

static void writing_copies(char *pages, bool anon)
{
	struct listener listener = listen_to("cow");

	write_pages(pages, PAGES);
	write_pages(pages, PAGES);
	expect_copies(&listener, pages, anon, false);
}

static void writing_copies_nothing(char *pages)
{
	struct listener listener = listen_to("cow");

	write_pages(pages, PAGES);
	EXPECT(count_events(&listener, pages, PAGES), 0);
}

static char *written_pages(int flags, int fd)
{
	char *pages = map_pages(PAGES, flags, fd);

	write_pages(pages, PAGES);
	return pages;
}

static void parent_after_fork(void)
{
	char *pages = written_pages(MAP_PRIVATE, -1);

	fork_sharer();
	writing_copies(pages, true);
}

static void child_after_fork(void)
{
	char *pages = written_pages(MAP_PRIVATE, -1);
	int status;

	if (!fork()) {
		writing_copies(pages, true);
		return;
	}
	MUST(wait(&status) > 0);
	EXPECT(status, 0);
}

static void file_written_first(void)
{
	writing_copies(map_pages(PAGES, MAP_PRIVATE, create_file(PAGES)), false);
}

static void file_read_first(void)
{
	char *pages = map_pages(PAGES, MAP_PRIVATE, create_file(PAGES));

	read_pages(pages, PAGES);
	writing_copies(pages, false);
}

static void file_not_cached(void)
{
	writing_copies(map_uncached(create_file(PAGES), PAGES), false);
}

static void file_copy_after_fork(void)
{
	char *pages = written_pages(MAP_PRIVATE, create_file(PAGES));

	fork_sharer();
	writing_copies(pages, true);
}

static void reused(void)
{
	char *pages = written_pages(MAP_PRIVATE, -1);

	end_child(fork_sharer());
	writing_copies_nothing(pages);
}

static void untouched(void)
{
	writing_copies_nothing(map_pages(PAGES, MAP_PRIVATE, -1));
	writing_copies_nothing(map_pages(PAGES, MAP_PRIVATE, open("/dev/zero", O_RDWR)));
}

static void zero_page(void)
{
	char *pages = map_pages(PAGES, MAP_PRIVATE, -1);

	read_pages(pages, PAGES);
	fork_sharer();
	writing_copies_nothing(pages);
}

static void shared_mapping(void)
{
	char *anon = written_pages(MAP_SHARED, -1);
	char *file = map_pages(PAGES, MAP_SHARED, create_file(PAGES));

	read_pages(file, PAGES);
	fork_sharer();
	writing_copies_nothing(anon);
	writing_copies_nothing(file);
}

static void copies_without_a_fault(void)
{
	char *pages = written_pages(MAP_PRIVATE, -1);
	struct listener listener = listen_to("cow");
	int fd = create_file(0);

	MUST(pwrite(fd, pages, PAGES * PAGE, 0) == PAGES * PAGE);
	MUST(pread(fd, pages, PAGES * PAGE, 0) == PAGES * PAGE);
	fork_sharer();
	read_pages(pages, PAGES);
	EXPECT(count_events(&listener, pages, PAGES), 0);
}

static void read_into_shared_pages(void)
{
	char *pages = written_pages(MAP_PRIVATE, -1);
	struct listener listener = listen_to("cow");
	int fd = create_file(PAGES);

	fork_sharer();
	MUST(pread(fd, pages, PAGES * PAGE, 0) == PAGES * PAGE);
	expect_copies(&listener, pages, true, false);
}

static void mlock_shared_pages(void)
{
	char *pages = written_pages(MAP_PRIVATE, -1);
	struct listener listener = listen_to("cow");

	fork_sharer();
	MUST(!mlock(pages, PAGES * PAGE));
	expect_copies(&listener, pages, true, false);
}

static void debugger_writes(void)
{
	char *pages = written_pages(MAP_PRIVATE, -1);
	struct listener listener = listen_to("cow");
	pid_t child = fork_sharer();

	MUST(!ptrace(PTRACE_ATTACH, child, NULL, NULL) && waitpid(child, NULL, 0) == child);
	for (int i = 0; i < PAGES; i++)
		MUST(!ptrace(PTRACE_POKEDATA, child, pages + i * PAGE, NULL));
	end_child(child);
	expect_copies(&listener, pages, true, true);
}

struct racer {
	pthread_t thread;
	struct listener listener;
	pthread_barrier_t *barrier;
	char *pages;
	int cpu;
};

static void *race(void *argument)
{
	static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
	struct racer *racer = argument;

	run_on_cpu(racer->cpu);
	pthread_mutex_lock(&opening);
	racer->listener = listen_to("cow");
	pthread_mutex_unlock(&opening);
	pthread_barrier_wait(racer->barrier);
	write_pages(racer->pages, RACED_PAGES);
	return NULL;
}

static void racing_threads(void)
{
	char *pages = map_pages(RACED_PAGES, MAP_PRIVATE, -1);
	pthread_barrier_t barrier;
	struct racer racers[2];
	int copies = 0;

	write_pages(pages, RACED_PAGES);
	fork_sharer();
	pthread_barrier_init(&barrier, NULL, 2);
	for (int i = 0; i < 2; i++) {
		racers[i] = (struct racer){ .barrier = &barrier, .pages = pages, .cpu = i };
		MUST(!pthread_create(&racers[i].thread, NULL, race, &racers[i]));
	}
	for (int i = 0; i < 2; i++) {
		pthread_join(racers[i].thread, NULL);
		copies += count_events(&racers[i].listener, pages, RACED_PAGES);
	}
	EXPECT(copies, RACED_PAGES);
}

static const struct test tests[] = {
	{ "the parent writes after fork: one anonymous copy a page", parent_after_fork },
	{ "the child writes after fork: one anonymous copy a page", child_after_fork },
	{ "a private file, written first: one file copy a page", file_written_first },
	{ "a private file, read first: one file copy a page", file_read_first },
	{ "a private file, not yet cached: one file copy a page", file_not_cached },
	{ "a private file's copy is anonymous when copied again", file_copy_after_fork },
	{ "pages reused after the child exits: none", reused },
	{ "untouched memory and /dev/zero: none", untouched },
	{ "the zero page: none", zero_page },
	{ "shared mappings: none", shared_mapping },
	{ "fork, reading, and copies that no fault caused: none", copies_without_a_fault },
	{ "read() into shared pages: one copy a page", read_into_shared_pages },
	{ "mlock() of shared pages: one copy a page", mlock_shared_pages },
	{ "a debugger's writes: one remote copy a page", debugger_writes },
	{ "two threads race for the pages: one copy a page", racing_threads },
};

int main(void)
{
	require_tracepoints();
	return run_tests_each_way(tests, ARRAY_SIZE(tests), "cow");
}
