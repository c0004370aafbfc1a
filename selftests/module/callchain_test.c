// SPDX-License-Identifier: GPL-2.0
/* The events' kernel callchains reach the fault's entry, even on a kernel without the patches. */
#include <string.h>
#include <sys/mman.h>

#include "harness.h"

/* /proc/kallsyms is sorted: a function ends where the next address begins. */
static void find_function(const char *name, unsigned long *start, unsigned long *end)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char line[256], *rest;

	*start = *end = 0;
	while (*end <= *start && symbols && fgets(line, sizeof(line), symbols)) {
		unsigned long address = strtoul(line, &rest, 16);

		if (*start)
			*end = address;
		else if (!strcmp(strtok(rest + strlen(" T "), "\n"), name))
			*start = address;
	}
	MUST(*start < *end && !fclose(symbols));
}

static void expect_frame(struct listener *listener, const char *page, const char *function)
{
	unsigned long start, end;
	union event event;
	int frames = 0;

	EXPECT(next_event(listener, page, 1, &event), true);
	find_function(function, &start, &end);
	for (uint64_t i = 0; i < listener->depth; i++)
		frames += listener->chain[i] >= start && listener->chain[i] < end;
	EXPECT(frames, 1);
}

static void fault_in_user_code(void)
{
	char *page = map_pages(1, MAP_PRIVATE, create_file(1));
	struct listener copies = listen_to("cow"), faults = listen_to("page_fault");

	write_pages(page, 1);
	expect_frame(&copies, page, "do_DataAbort");
	expect_frame(&faults, page, "do_DataAbort");
}

static void fault_in_a_system_call(void)
{
	char *page = map_pages(1, MAP_PRIVATE, create_file(1));
	struct listener copies = listen_to("cow");

	MUST(pread(create_file(1), page, PAGE, 0) == PAGE);
	expect_frame(&copies, page, "ret_fast_syscall");
}

static const struct test tests[] = {
	{ "a fault in user code reaches do_DataAbort", fault_in_user_code },
	{ "a fault in read() reaches the system call", fault_in_a_system_call },
};

int main(void)
{
	require_tracepoints();
	return run_tests_each_way(tests, ARRAY_SIZE(tests), "cow");
}
