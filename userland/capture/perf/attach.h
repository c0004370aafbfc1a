/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that are already running when a recording begins. */
#ifndef CAPTURE_PERF_ATTACH_H
#define CAPTURE_PERF_ATTACH_H

#include "capture/perf/watches.h"

struct running_thread {
	pid_t pid, tid;
};

struct running_threads {
	struct running_thread *all;
	size_t count;
};

/* Taps every thread of those processes and of their descendants. Exits if it may not. */
struct running_threads attach_to(struct taps *taps, const pid_t *pids, size_t nr_pids);

/* Of every process but this one. */
struct running_threads list_all_threads(void);

#endif
