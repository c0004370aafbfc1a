/* SPDX-License-Identifier: GPL-2.0 */
/* perf_event_open(2) and its ring, with every record checked against the ABI's layout. */
#ifndef EVENT_H
#define EVENT_H

#include <linux/perf_event.h>

#include "harness.h"

#define NR_REGS 16
#define ALL_REGS ((1 << NR_REGS) - 1)
#define LARGEST_RECORD 65528
#define USER_STATE (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

enum {
	R7 = 7,
	FP = 11,
	SP = 13,
	LR,
	PC
};

struct event {
	struct perf_event_attr attr;
	int fd;
	struct perf_event_mmap_page *control;
	size_t size;
};

/* Its pointers last until the next record is read. */
struct record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t ip, time, addr, lost;
	uint32_t other_pid, other_tid;
	uint64_t chain_length;
	const uint64_t *chain;
	uint64_t abi;
	uint64_t regs[NR_REGS];
	uint64_t stack_size, dyn_size;
	const uint8_t *stack;
};

/* A disabled software event that samples each occurrence, with all registers. */
struct perf_event_attr sampling(uint64_t config, uint64_t sample_type, uint32_t stack_size);

/* Returns 0 if the kernel accepts the event, else errno. */
int refusal(struct perf_event_attr *attr, pid_t pid, int cpu);

struct event open_event(struct perf_event_attr attr, pid_t pid, int cpu, size_t pages);
void close_event(struct event *event);
void enable(const struct event *event);
void disable(const struct event *event);
bool next_record(struct event *event, struct record *record);
bool next_sample(struct event *event, struct record *record);

/* The frames that follow a PERF_CONTEXT_* marker. Returns how many. */
size_t frames(const struct record *sample, uint64_t context, const uint64_t **first);

#endif
