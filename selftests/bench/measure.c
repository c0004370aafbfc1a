// SPDX-License-Identifier: GPL-2.0
/*
 * measure now                    prints the time
 * measure elapsed FILE COMMAND   writes how long the command took to FILE
 * measure cpu FILE COMMAND       or the CPU time of it and its children
 * measure dump SIZE COMMAND      samples it at 1 kHz into a ring that nobody reads, which leaves
 *                                the kernel's cost alone. SIZE is bytes of stack, or "fp"
 *
 * Times are in nanoseconds, which in the counting guest are instructions.
 * FIXED_ADDRESSES in the environment turns off address randomisation for COMMAND.
 */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../record/programs/program.h"

#define RING_PAGES 128

static uint64_t from_timeval(struct timeval time)
{
	return time.tv_sec * 1000000000ULL + time.tv_usec * 1000ULL;
}

static void sample_children(const char *size)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER3,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_stack_user = strtoul(size, NULL, 10),
		.inherit = 1,
	};

	if (!strcmp(size, "fp"))
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (attr.sample_stack_user) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = 0xffff;
	}
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		int event = syscall(SYS_perf_event_open, &attr, 0, cpu, -1, 0);

		/* A read-only ring is overwritten, and never fills. */
		MUST(event >= 0 && mmap(NULL, (RING_PAGES + 1) * getpagesize(), PROT_READ,
					MAP_SHARED, event, 0) != MAP_FAILED);
	}
}

static int run(char **argv, struct rusage *usage)
{
	pid_t child = fork();
	int status;

	if (!child) {
		if (getenv("FIXED_ADDRESSES"))
			personality(ADDR_NO_RANDOMIZE);
		execvp(argv[0], argv);
		err(127, "%s", argv[0]);
	}
	MUST(wait4(child, &status, 0, usage) == child);
	return status != 0;
}

int main(int argc, char **argv)
{
	uint64_t start = nanoseconds(CLOCK_MONOTONIC), spent;
	struct rusage usage;
	FILE *result;
	int failed;

	if (argc == 2 && !strcmp(argv[1], "now"))
		return printf("%llu\n", (unsigned long long)start) < 0;
	if (argc < 4)
		errx(2, "see the top of measure.c");
	if (!strcmp(argv[1], "dump")) {
		sample_children(argv[2]);
		return run(argv + 3, &usage);
	}

	failed = run(argv + 3, &usage);
	spent = nanoseconds(CLOCK_MONOTONIC) - start;
	if (!strcmp(argv[1], "cpu"))
		spent = from_timeval(usage.ru_utime) + from_timeval(usage.ru_stime);
	result = fopen(argv[2], "w");
	MUST(result && fprintf(result, "%llu\n", (unsigned long long)spent) > 0 && !fclose(result));
	return failed;
}
