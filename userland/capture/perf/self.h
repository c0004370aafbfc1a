/* SPDX-License-Identifier: MIT */
/*
 * One thread's perf event. Its signal says only that something happened; a one-page ring says
 * what, where, and how much was lost. Signal-safe.
 */
#ifndef CAPTURE_PERF_SELF_H
#define CAPTURE_PERF_SELF_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct event {
	struct perf_event_mmap_page *ring; /* NULL while closed */
	const struct perf_event_attr *attr;
	int fd; /* kept after closing, to know a late signal by */
	int signal;
	uint32_t tail;
	uint64_t count; /* the counter at the last record */
	uint64_t period;
	bool after_loss;
	bool overrun; /* the program filled the ring, and the kernel has yet to tell of the loss */
	uint32_t overrun_at;
};

/* A sample as the kernel took it, or else a count of those that did not fit in the ring. */
struct overflow {
	uint64_t lost;
	uint64_t period;
	uint32_t ip;
	uint32_t address;
	uint32_t cpu;
	bool in_kernel;
	uint32_t raw_size;
	uint8_t raw[60];
};

/* For the calling thread, and disabled. Returns 0 or an errno. attr must outlive the event. */
int event_open(struct event *event, const struct perf_event_attr *attr, int signal);
void event_enable(const struct event *event);
void event_disable(const struct event *event);
void event_close(struct event *event);

/* In the child of a fork(), which has the descriptor but not the ring. */
void event_abandon(struct event *event);

/* Where the ring's records end now. Changes no memory, so it causes no copy-on-write. */
uint32_t event_head(const struct event *event);

/* Call it on the program's records: a loss counts only if they filled the ring, and not ours. */
void event_note_overrun(struct event *event, uint32_t head);

/* Takes the next record before head. */
bool event_next(struct event *event, uint32_t head, struct overflow *overflow);

/* The kernel tells of a loss with the next record that fits. This finds one that had no next. */
uint64_t event_untold_loss(const struct event *event);

/* Whether this kernel signals at the event, not at the next tick. Block the signal first. */
bool event_signals_promptly(const struct perf_event_attr *attr, int signal);

/* ARM's early kernels open that event, but never count it. */
bool kernel_counts_minor_faults(void);

#endif
