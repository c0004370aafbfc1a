/* SPDX-License-Identifier: GPL-2.0 */
/* A watch is one of the plan's events, open on one CPU, for one thread or for all. */
#ifndef CAPTURE_PERF_WATCHES_H
#define CAPTURE_PERF_WATCHES_H

#include "capture/perf/rings.h"

struct watch {
	struct event event;
	const struct planned_event *planned;
	pid_t root; /* the thread that it was opened on, or WATCH_ALL */
	int cpu;
	uint64_t id;
	uint64_t time_enabled;
	unsigned int closed_for; /* calls of watches_follow_cpus() */
};

struct watches {
	const struct plan *plan;
	struct rings *rings;
	struct watch *all; /* by id, as the kernel counts those up */
	size_t count;
	/* Old kernels wake only those who poll the event that wrote, not the ring's owner. */
	int samples_epoll, tasks_epoll;
	int uevents; /* or -1 */
	/* NULL unless CPUs are followed. For each, proc_cpu_activity() while it is off line, else 0. */
	uint64_t *activity;
	int cpu_error; /* the last that was told of */
};

void watches_init(struct watches *watches, const struct plan *plan, struct rings *rings);

/* Returns 0 or an errno. They start disabled; with on_exec, the thread's exec enables them. */
int watches_open_thread(struct watches *watches, pid_t tid, bool on_exec);

/* Opens the CPU-wide watches, which run from then on, and enables the others. */
void watches_start(struct watches *watches, bool cpu_wide_only);
void watches_disable(struct watches *watches);

/* After the start: opens and enables a thread's watches, or none of them. Returns 0 or an errno. */
int watches_add_thread(struct watches *watches, pid_t tid);

/* Their records that are still in the rings will be dropped. */
void watches_close_thread(struct watches *watches, pid_t tid);

struct cpu_changes {
	unsigned int left; /* lost their watches */
	unsigned int returned; /* came on line, and so ran without any */
	unsigned int announced; /* the same, by the kernel's word, which a governor does not give */
};

/* CPU-wide watches die with their CPU. Opens them anew, and tells what it found. */
struct cpu_changes watches_follow_cpus(struct watches *watches);

const struct watch *watch_with_id(const struct watches *watches, uint64_t id);

struct wakeup {
	bool tasks; /* a record came in a RING_TASKS */
	bool cpus; /* a CPU may have come on line */
};

/* Sleeps until a ring wants reading, a signal comes or the time is up. */
struct wakeup watches_wait(struct watches *watches, uint64_t timeout, bool watch_tasks,
			   const sigset_t *signals);

#endif
