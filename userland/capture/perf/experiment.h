/* SPDX-License-Identifier: GPL-2.0 */
/* A trial samples this thread while it does one thing, and searches the records. */
#ifndef CAPTURE_PERF_EXPERIMENT_H
#define CAPTURE_PERF_EXPERIMENT_H

#include "capture/perf/sample.h"

struct trial {
	struct perf_event_attr attr;
	bool cpu_wide;
	void (*act)(void);
	/* One of these says whether a sample, or another record, shows the feature. */
	bool (*sample_shows)(const struct sample *sample, uint64_t time);
	bool (*record_shows)(const struct perf_event_header *record);
};

#define TRIAL_NOT_SHOWN (-1)

/* 0 if a record showed the feature, TRIAL_NOT_SHOWN, or the errno of a refused event. */
int run_trial(struct trial trial);

/* Things to do in a trial. */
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
