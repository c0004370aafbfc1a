// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "harness.h"
#include "kselftest.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define NOBODY 65534
#define TIMEOUT_SECONDS 300
#define REASON_SIZE 128

static struct {
	const char *name;
	void (*run)(void);
} tests[64];
static size_t nr_tests;
static char *skip_reason;

void add_test(const char *name, void (*run)(void))
{
	if (nr_tests == ARRAY_LEN(tests))
		abort();
	tests[nr_tests].name = name;
	tests[nr_tests++].run = run;
}

void check(bool holds, const char *text, const char *file, int line)
{
	if (holds)
		return;
	ksft_print_msg("%s:%d: not true: %s (last error: %m)\n", file, line, text);
	_exit(KSFT_FAIL);
}

void check_equal(int64_t got, int64_t wanted, const char *text, const char *file, int line)
{
	if (got == wanted)
		return;
	ksft_print_msg("%s:%d: %s is %lld (%#llx), not %lld (%#llx)\n", file, line, text, got, got,
		       wanted, wanted);
	_exit(KSFT_FAIL);
}

void skip(const char *reason)
{
	snprintf(skip_reason, REASON_SIZE, "%s", reason);
	_exit(KSFT_SKIP);
}

void need_root(void)
{
	if (geteuid())
		skip("needs root");
}

void need_feature(const char *feature, const char *reason)
{
	const char *lacks = getenv("KERNEL_LACKS");

	if (lacks && strstr(lacks, feature))
		skip(reason);
}

pid_t spawn(void (*run)(void))
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	run();
	_exit(KSFT_PASS);
}

static int outcome(pid_t child)
{
	int status;

	CHECK_EQ(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	ksft_print_msg("killed: %s\n", strsignal(WTERMSIG(status)));
	return KSFT_FAIL;
}

void reap(pid_t child)
{
	int status = outcome(child);

	if (status != KSFT_PASS)
		_exit(status);
}

static void (*unprivileged_run)(void);

static void run_as_nobody(void)
{
	CHECK(!setgid(NOBODY) && !setuid(NOBODY));
	alarm(TIMEOUT_SECONDS / 2);
	unprivileged_run();
}

void unprivileged(void (*run)(void))
{
	long paranoid = read_number(PARANOID);
	int status;

	need_root();
	CHECK(write_number(PARANOID, 1));
	unprivileged_run = run;
	status = outcome(spawn(run_as_nobody));
	CHECK(write_number(PARANOID, paranoid));
	if (status != KSFT_PASS)
		_exit(status);
}

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	CHECK(!sched_setaffinity(0, sizeof(set), &set));
}

void *map_pages(size_t pages)
{
	void *start = mmap(NULL, pages * getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(start != MAP_FAILED);
	return start;
}

/* Returns -1 if there is no such file. */
long read_number(const char *path)
{
	FILE *file = fopen(path, "r");
	char text[32];

	if (!file)
		return -1;
	CHECK(fgets(text, sizeof(text), file));
	fclose(file);
	return strtol(text, NULL, 10);
}

bool write_number(const char *path, long number)
{
	FILE *file = fopen(path, "w");

	if (!file)
		return false;
	fprintf(file, "%ld\n", number);
	return !fclose(file);
}

static size_t current;

static void run_current(void)
{
	alarm(TIMEOUT_SECONDS);
	errno = 0;
	tests[current].run();
}

/* A word on the command line chooses the tests whose names contain it. */
int main(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "";
	size_t chosen = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	skip_reason =
		mmap(NULL, REASON_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(skip_reason != MAP_FAILED);
	for (size_t i = 0; i < nr_tests; i++) {
		if (strstr(tests[i].name, word))
			tests[chosen++] = tests[i];
	}

	ksft_print_header();
	if (!chosen)
		ksft_exit_fail_msg("no test's name contains %s\n", word);
	ksft_set_plan(chosen);
	for (current = 0; current < chosen; current++) {
		int status = outcome(spawn(run_current));

		if (status == KSFT_SKIP)
			ksft_test_result_skip("%s: %s\n", tests[current].name, skip_reason);
		else
			ksft_test_result(status == KSFT_PASS, "%s\n", tests[current].name);
	}
	ksft_exit(!ksft_get_fail_cnt());
}
