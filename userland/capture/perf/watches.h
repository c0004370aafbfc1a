/* SPDX-License-Identifier: GPL-2.0 */
/* A tap is one of the plan's sources, open on one CPU, for one thread or for all. */
#ifndef CAPTURE_PERF_WATCHES_H
#define CAPTURE_PERF_WATCHES_H

#include <signal.h>

#include "capture/perf/rings.h"
#include "lib/heap/heap.h"

struct tap {
	struct event event;
	const struct source *source;
	pid_t root; /* the thread that it was opened on, or -1 */
	int cpu;
	uint64_t id;
	uint64_t time_enabled;
	unsigned int closed_for; /* calls of taps_follow_cpus() */
};

struct taps {
	const struct plan *plan;
	struct rings *rings;
	splay_tree by_id;
	struct tap **all;
	size_t count;
	/* Old kernels wake only those who poll the event that wrote, not the ring's owner. */
	int samples_epoll, tasks_epoll;
	int uevents; /* or -1 */
	bool follows_cpus;
};

void taps_init(struct taps *taps, const struct plan *plan, struct rings *rings);

/* Returns 0 or an errno. They start disabled; with on_exec, the thread's exec enables them. */
int taps_open_thread(struct taps *taps, pid_t tid, bool on_exec);
void taps_open_cpus(struct taps *taps);

void taps_enable(struct taps *taps, bool cpu_wide_only);
void taps_disable(struct taps *taps);

/* CPU-wide taps die with their CPU. Opens them anew, and returns how many CPUs came back. */
unsigned int taps_follow_cpus(struct taps *taps);

const struct tap *tap_with_id(struct taps *taps, uint64_t id);

struct wakeup {
	bool tasks; /* a record came in a RING_TASKS */
	bool cpus; /* a CPU may have come on line */
};

/* Sleeps until a ring wants reading, a signal comes or the time is up. */
struct wakeup taps_wait(struct taps *taps, uint64_t timeout, bool watch_tasks,
			const sigset_t *signals);

#endif
