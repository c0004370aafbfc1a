/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's tests share: loading it, listening to it through perf, and memory to fault. */
#ifndef MODULE_HARNESS_H
#define MODULE_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "kselftest.h"

#define PAGE 4096
#define TRACING "/sys/kernel/debug/tracing"
#define EVENTS TRACING "/events/armstack"
#define KPROBES "/sys/kernel/debug/kprobes/list"
#define MISSED "/sys/module/armstack/parameters/missed"

/* For a step that is not what is being tested. */
#define MUST(condition) must(condition, #condition, __LINE__)
#define EXPECT(actual, expected) expect(actual, expected, #actual, __LINE__)

enum outcome {
	MINOR,
	MAJOR,
	FAILED
};

/* The events' fields, as the format files have them (lifecycle_test checks that). */
struct cow {
	uint32_t address;
	uint8_t anon, remote;
};

struct page_fault {
	uint64_t duration;
	uint32_t address;
	uint8_t write, outcome;
};

union event {
	struct cow cow;
	struct page_fault fault;
};

struct listener {
	int fd;
	struct perf_event_mmap_page *ring;
	size_t fields_offset;
	size_t address_offset; /* in union event */
	/* The callchain of the last event taken. */
	uint64_t depth, chain[256];
};

struct test {
	const char *name;
	void (*run)(void);
};

void must(bool condition, const char *text, int line);
void expect(long long actual, long long expected, const char *text, int line);

/* Skips the whole program if the guest has no module. */
void require_module(void);
/* Whether perf can read the module's tracepoints. */
bool kernel_has_tracepoints(void);
/* Skips it without those too, and mounts the SD card. */
void require_tracepoints(void);
void mount_disk(void);
bool kernel_has_kprobes(void);
/* Skips the calling test without them. */
void need_kprobes(void);
/* Runs each test in a process of its own, on one CPU. Returns the exit status. */
int run_tests(const struct test *tests, size_t count);
/* Loads the module and runs them, and again with plain hooks if the kernel has kprobes. */
int run_tests_each_way(const struct test *tests, size_t count, const char *event);

/* These return 0 or an errno. */
int load_module(const char *parameters);
int unload_module(void);

/* The text lasts until the next call. */
const char *read_text(const char *path);
void write_text(const char *path, const char *text);
uint64_t now_ns(void);
void run_on_cpu(int cpu);

/* Listens to the calling thread's events. */
struct listener listen_to(const char *event);
void stop_listening(struct listener *listener);
/* Takes the next event whose address is in the pages, if there is one. */
bool next_event(struct listener *listener, const char *pages, int count, union event *event);
int count_events(struct listener *listener, const char *pages, int count);

char *map_pages(int count, int flags, int fd);
void write_pages(char *pages, int count);
void read_pages(const char *pages, int count);
/* A nameless file on the SD card, with no byte 0. */
int create_file(int count);
/* Maps the file so that each page's first use reads that page from the card. */
char *map_uncached(int fd, int count);

/* A child that shares this process's pages until it is ended. */
pid_t fork_sharer(void);
void end_child(pid_t child);

#endif
