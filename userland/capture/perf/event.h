/* SPDX-License-Identifier: GPL-2.0 */
/* One open perf event, through libperf. Functions that can fail return 0 or an errno. */
#ifndef CAPTURE_PERF_EVENT_H
#define CAPTURE_PERF_EVENT_H

#include <stdint.h>
#include <sys/types.h>

struct perf_event_attr;
struct perf_evsel;
struct ring;

struct event {
	struct perf_evsel *evsel; /* NULL while closed */
	int fd;
};

struct event_reading {
	uint64_t count;
	uint64_t time_enabled;
	uint64_t id;
};

/* As perf_event_open(2): pid 0 is this thread, and -1 is any process or any CPU. */
int event_open(struct event *event, struct perf_event_attr *attr, pid_t pid, int cpu);
void event_close(struct event *event);
/*
 * Not for an event on a whole CPU, which must be opened enabled. If a 3.x kernel enables one while
 * its CPU goes down, it can never stop it, and crashes once it has been closed.
 */
void event_enable(struct event *event);
void event_disable(struct event *event);
void event_filter(struct event *event, const char *filter);
struct event_reading event_read(struct event *event);

/* Maps a ring of that many bytes, a power of two. */
int event_map(struct event *event, struct ring *ring, size_t size);
int event_share_ring(struct event *event, const struct event *owner);

#endif
