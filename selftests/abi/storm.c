// SPDX-License-Identifier: GPL-2.0
/*
 * Samples every CPU during a storm of fork, exec, exit and mmap. The test checks each record;
 * the kernel's debug options check the rest, and complain on the console.
 *
 * STORM_SAMPLES in the environment sets its length.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event.h"

#define EXEC_MARK "ABI_TEST_EXIT"
#define MAX_CPUS 8
#define TAINT_WARN (1 << 9)

static void __attribute__((constructor)) exit_if_marked(void)
{
	if (getenv(EXEC_MARK))
		_exit(0);
}

static void *churn_mappings(void *unused)
{
	for (;;) {
		size_t size = 32 * getpagesize();
		char *pages = map_pages(32);

		for (size_t i = 0; i < size; i += getpagesize())
			pages[i] = 1;
		CHECK(!mprotect(pages, size / 2, PROT_NONE));
		CHECK(!munmap(pages, size));
		usleep(100);
	}
	return unused;
}

/* Both exec and exit have to kill a thread that is busy with the address space. */
static void exit_with_a_thread(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, churn_mappings, NULL));
	usleep(1000);
}

static void exec_with_a_thread(void)
{
	exit_with_a_thread();
	execle("/proc/self/exe", "storm", NULL, (char *[]){ EXEC_MARK "=1", NULL });
	CHECK(!"exec works");
}

static void churn_processes(void)
{
	CHECK(!setpriority(PRIO_PROCESS, 0, 5));
	for (;;) {
		reap(spawn(exit_with_a_thread));
		reap(spawn(exec_with_a_thread));
	}
}

static struct event watch(uint64_t config, uint64_t period, int cpu)
{
	uint64_t type = USER_STATE | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
	struct perf_event_attr attr = sampling(config, type, 4096);

	attr.disabled = 0;
	attr.sample_period = period;
	attr.sample_id_all = 1;
	attr.context_switch = config == PERF_COUNT_SW_CONTEXT_SWITCHES;
	return open_event(attr, -1, cpu, 512);
}

struct totals {
	long samples, with_stack, switch_records, lost;
};

static void drain(struct event *event, struct totals *totals)
{
	struct record record;

	for (int i = 0; i < 1000 && next_record(event, &record); i++) {
		totals->samples += record.header.type == PERF_RECORD_SAMPLE;
		totals->switch_records += record.header.type == PERF_RECORD_SWITCH_CPU_WIDE;
		totals->with_stack += record.dyn_size > 0;
		totals->lost += record.lost;
		CHECK(record.abi || !record.stack_size);
	}
}

TEST(storm_of_fork_exec_exit_and_mmap)
{
	long wanted = strtol(getenv("STORM_SAMPLES") ?: "20000", NULL, 10);
	long tainted = read_number("/proc/sys/kernel/tainted");
	struct event events[4 * MAX_CPUS];
	struct totals totals = { 0 };
	size_t count = 0;
	pid_t churners[3];

	need_root();
	alarm(300 + wanted / 200);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN) && cpu < MAX_CPUS; cpu++) {
		events[count++] = watch(PERF_COUNT_SW_CPU_CLOCK, 1000000, cpu);
		events[count++] = watch(PERF_COUNT_SW_CONTEXT_SWITCHES, 1, cpu);
		events[count++] = watch(PERF_COUNT_SW_PAGE_FAULTS, 1, cpu);
		events[count++] = watch(PERF_COUNT_SW_PAGE_FAULTS_MIN, 1, cpu);
	}
	for (size_t i = 0; i < ARRAY_LEN(churners); i++)
		churners[i] = spawn(churn_processes);
	while (totals.samples < wanted) {
		usleep(10000);
		for (size_t i = 0; i < count; i++)
			drain(&events[i], &totals);
		CHECK_EQ(waitpid(-1, NULL, WNOHANG), 0);
	}
	for (size_t i = 0; i < ARRAY_LEN(churners); i++)
		kill(churners[i], SIGKILL);

	printf("# %ld samples, %ld with a stack, %ld switch records, %ld records lost\n",
	       totals.samples, totals.with_stack, totals.switch_records, totals.lost);
	CHECK(totals.with_stack > totals.samples / 10);
	CHECK(totals.switch_records > 0);
	CHECK_EQ(read_number("/proc/sys/kernel/tainted") & TAINT_WARN, tainted & TAINT_WARN);
}
