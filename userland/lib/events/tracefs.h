/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints, wherever tracefs or debugfs is mounted. */
#ifndef EVENTS_TRACEFS_H
#define EVENTS_TRACEFS_H

#include <stdbool.h>
#include <stdint.h>

struct tracepoint {
	uint64_t id;
	char *format; /* on the heap */
};

/* Where a file system of that type is mounted, on the heap; or NULL. */
char *find_mount(const char *type);

/* A file under tracing/events, as read_text() gives it. */
char *read_events_file(const char *name);

/* name is "subsystem:tracepoint". Returns NULL, or what would make it available. */
const char *find_tracepoint(const char *name, struct tracepoint *tracepoint);

/* The tracepoint that fires when one thread wakes another, as near to the waker as any. */
const char *find_wakeup_tracepoint(struct tracepoint *tracepoint, bool *in_waker);

#endif
