/* SPDX-License-Identifier: GPL-2.0 */
/* An experiment samples this thread while it does one thing, and searches the records. */
#ifndef CAPTURE_PERF_EXPERIMENT_H
#define CAPTURE_PERF_EXPERIMENT_H

#include "capture/perf/sample.h"

/* What to ask for. With USER_ONLY, an unprivileged user gets a true answer. */
enum {
	USER_ONLY = 1,
	CPU_WIDE = 2,
	WITH_CALLCHAIN = 4,
	WITH_REGS = 8,
	WITH_STACK = 16,
	WITH_SWITCHES = 32, /* and then it is these that are searched, not the samples */
};

struct experiment {
	const char *event;
	uint64_t period;
	unsigned int flags;
	void (*act)(void);
	bool (*shows)(const struct record *record); /* NULL if any sample will do */
};

#define NOT_SHOWN (-1)

/* 0 if a record showed the feature, NOT_SHOWN, or the errno of a refused event. */
int run_experiment(const struct experiment *experiment);

/* Things to do in an experiment. */
void act_sleep(void);
void act_spin(void);
void act_spin_in_kernel(void);
void act_yield_to_child(void);
void act_wake_child(void);

/* Writes to a private page of a file, which faults and copies it. */
void act_fault(void);

/* What act_fault() left for a sample to find. */
#define STACK_MARK 0x6b72616dU
extern uint32_t fault_address, mark_address;

#endif
