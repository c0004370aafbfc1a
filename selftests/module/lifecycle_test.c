// SPDX-License-Identifier: GPL-2.0
/* Loading, arming, ftrace, missed events and unloading. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "client.h"

#define PAGES 64
#define READERS 4

static void reload(const char *parameters)
{
	unload_module();
	MUST(!load_module(parameters));
}

static int occurrences(const char *text, const char *word)
{
	int count = 0;

	for (; (text = strstr(text, word)); text++)
		count++;
	return count;
}

static int armed_probes(void)
{
	const char *list = read_text(KPROBES);

	return occurrences(list, "\n") - occurrences(list, "[DISABLED]");
}

static void armed_while_listening(void)
{
	struct listener first, second;

	need_kprobes();
	reload("");
	EXPECT(armed_probes(), 0);
	first = listen_to("cow");
	second = listen_to("cow");
	EXPECT(armed_probes(), 2);
	write_text(EVENTS "/page_fault/enable", "1");
	EXPECT(armed_probes(), 3);
	stop_listening(&first);
	EXPECT(armed_probes(), 3);
	stop_listening(&second);
	EXPECT(armed_probes(), 2);
	write_text(EVENTS "/page_fault/enable", "0");
	EXPECT(armed_probes(), 0);
}

static void reload_without_kprobes(void)
{
	reload(kernel_has_kprobes() ? "kprobes=0" : "");
}

static void hooked_while_listening(void)
{
	struct listener listener;

	reload_without_kprobes();
	EXPECT(installed_hooks(), 0);
	listener = listen_to("cow");
	EXPECT(installed_hooks(), 2);
	EXPECT(kernel_has_kprobes() && *read_text(KPROBES), false);
	write_text(EVENTS "/page_fault/enable", "1");
	stop_listening(&listener);
	EXPECT(installed_hooks(), 1);
	write_text(EVENTS "/page_fault/enable", "0");
	EXPECT(installed_hooks(), 0);
}

#define SIGNALS_DEVICE "/dev/armstack-signals"

static void hooked_while_mapped(void)
{
	char *page;
	pid_t child;
	int fd;

	reload("");
	fd = open(SIGNALS_DEVICE, O_RDONLY);
	page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE, fd, 0);
	MUST(page != MAP_FAILED && !close(fd));
	child = fork_sharer();
	page = mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
		      map_pages(1, MAP_PRIVATE, -1));
	MUST(page != MAP_FAILED && !munmap(page, PAGE));
	EXPECT(installed_hooks(), 1);
	EXPECT(unload_module(), EWOULDBLOCK);
	end_child(child);
	EXPECT(installed_hooks(), 0);
	EXPECT(unload_module(), 0);
}

static void mapping_has_no_memory(void)
{
	char *page, byte;
	int fd;

	reload("");
	fd = open(SIGNALS_DEVICE, O_RDWR);
	EXPECT(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED, true);
	EXPECT(mmap(NULL, PAGE, PROT_NONE, MAP_SHARED, fd, 0) == MAP_FAILED, true);
	EXPECT(mmap(NULL, 2 * PAGE, PROT_NONE, MAP_PRIVATE, fd, 0) == MAP_FAILED, true);
	page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_POPULATE, fd, 0);
	MUST(page != MAP_FAILED);
	EXPECT(mprotect(page, PAGE, PROT_READ), -1);
	EXPECT(mremap(page, PAGE, 2 * PAGE, MREMAP_MAYMOVE) == MAP_FAILED, true);
	EXPECT(pread64(open("/proc/self/mem", O_RDONLY), &byte, 1, (uintptr_t)page) > 0, false);
}

static void field_types(void)
{
	const char *format;

	reload("");
	format = read_text(EVENTS "/cow/format");
	EXPECT(occurrences(format, "field:unsigned long address;"), 1);
	EXPECT(occurrences(format, "field:u8 anon;"), 1);
	EXPECT(occurrences(format, "field:u8 remote;"), 1);
	format = read_text(EVENTS "/page_fault/format");
	EXPECT(occurrences(format, "field:u64 duration;"), 1);
	EXPECT(occurrences(format, "field:unsigned long address;"), 1);
	EXPECT(occurrences(format, "field:u8 write;"), 1);
	EXPECT(occurrences(format, "field:u8 outcome;"), 1);
	EXPECT(occurrences(format, "{ 1, \"major\" }"), 1);
}

static void ftrace_text(void)
{
	char *page = map_uncached(create_file(1), 1), line[128];

	reload("");
	write_text(TRACING "/trace", "\n");
	write_text(EVENTS "/enable", "1");
	write_pages(page, 1);
	write_text(EVENTS "/enable", "0");

	snprintf(line, sizeof(line), "cow: address=%p anon=0 remote=0\n", page);
	EXPECT(occurrences(read_text(TRACING "/trace"), line), 1);
	snprintf(line, sizeof(line),
		 "page_fault: address=%p write=1 outcome=major duration=", page);
	EXPECT(occurrences(read_text(TRACING "/trace"), line), 1);
}

/* Each reader exits with the number of major faults that it was told of. */
static void start_readers(bool listening)
{
	int files[READERS];

	for (int i = 0; i < READERS; i++)
		files[i] = create_file(PAGES);
	for (int i = 0; i < READERS; i++) {
		struct listener listener;
		union event event;
		int seen = 0;
		char *pages;

		if (fork())
			continue;
		run_on_cpu(i);
		pages = map_uncached(files[i], PAGES);
		if (listening)
			listener = listen_to("page_fault");
		read_pages(pages, PAGES);
		while (listening && next_event(&listener, pages, PAGES, &event))
			seen += event.fault.outcome == MAJOR;
		_exit(seen);
	}
}

static int wait_for_readers(void)
{
	int status, seen = 0;

	while (wait(&status) > 0) {
		EXPECT(WIFEXITED(status), true);
		seen += WEXITSTATUS(status);
	}
	return seen;
}

static void nothing_missed(void)
{
	reload("");
	start_readers(true);
	EXPECT(wait_for_readers(), READERS * PAGES);
	EXPECT(kernel_has_kprobes() && atoi(read_text(MISSED)), false);
	reload_without_kprobes();
	start_readers(true);
	EXPECT(wait_for_readers(), READERS * PAGES);
}

static void missed_events(void)
{
	int seen, missed;

	need_kprobes();
	reload("max_faults=1");
	start_readers(true);
	seen = wait_for_readers();
	missed = atoi(read_text(MISSED));
	ksft_print_msg("%d faults: %d seen, %d missed\n", READERS * PAGES, seen, missed);
	EXPECT(seen < READERS * PAGES, true);
	EXPECT(seen + missed >= READERS * PAGES, true);
}

static void bad_parameter(void)
{
	need_kprobes();
	unload_module();
	EXPECT(load_module("max_faults=0"), EINVAL);
	EXPECT(load_module("max_faults=4000000000"), EINVAL);
	EXPECT(load_module(""), 0);
}

static void unload_under_perf(void)
{
	struct listener listener;

	reload("");
	listener = listen_to("cow");
	EXPECT(unload_module(), EWOULDBLOCK);
	stop_listening(&listener);
	EXPECT(unload_module(), 0);
}

static void unload_among_readers(void)
{
	write_text(EVENTS "/enable", "1");
	start_readers(false);
	usleep(10000);
	EXPECT(unload_module(), 0);
	EXPECT(wait_for_readers(), 0);
}

static void unload_under_ftrace(void)
{
	reload("");
	unload_among_readers();
	EXPECT(kernel_has_kprobes() && *read_text(KPROBES), false);
	reload_without_kprobes();
	unload_among_readers();
}

static const struct test tests[] = {
	{ "probes are armed only while their events have a listener", armed_while_listening },
	{ "so are plain hooks", hooked_while_listening },
	{ "the fault hook stays while a process has the device of signals mapped",
	  hooked_while_mapped },
	{ "that mapping cannot be read or grown", mapping_has_no_memory },
	{ "the format files name the fields", field_types },
	{ "ftrace prints both events", ftrace_text },
	{ "faults that overlap are all seen", nothing_missed },
	{ "faults beyond max_faults are counted as missed", missed_events },
	{ "a max_faults out of range is refused", bad_parameter },
	{ "the module stays while perf listens", unload_under_perf },
	{ "the module unloads under ftrace, with tasks asleep in faults", unload_under_ftrace },
};

int main(void)
{
	require_tracepoints();
	return run_tests(tests, ARRAY_SIZE(tests));
}
