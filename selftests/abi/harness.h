/* SPDX-License-Identifier: GPL-2.0 */
/* Runs each TEST() in a process of its own, and reports in TAP. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

void add_test(const char *name, void (*run)(void));

#define TEST(name)                                                \
	static void name(void);                                   \
	static void __attribute__((constructor)) add_##name(void) \
	{                                                         \
		add_test(#name, name);                            \
	}                                                         \
	static void name(void)

void check(bool holds, const char *text, const char *file, int line);
void check_equal(int64_t got, int64_t wanted, const char *text, const char *file, int line);
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define CHECK_EQ(got, wanted) check_equal(got, wanted, #got, __FILE__, __LINE__)

void __attribute__((noreturn)) skip(const char *reason);
void need_root(void);
/*
 * Skips if KERNEL_LACKS, in the environment, names the feature. A test cannot find that out by
 * itself: a kernel without the feature and one with a broken patch give the same sample.
 */
void need_feature(const char *feature, const char *reason);

/* Run a function in a new process. reap() takes over its failure or skip. */
pid_t spawn(void (*run)(void));
void reap(pid_t child);

/* Run a function as nobody, with perf_event_paranoid at 1 meanwhile. */
void unprivileged(void (*run)(void));

void pin_to_cpu(int cpu);
void *map_pages(size_t pages);
long read_number(const char *path);
bool write_number(const char *path, long number);

#endif
