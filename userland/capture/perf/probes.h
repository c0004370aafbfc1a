/* SPDX-License-Identifier: GPL-2.0 */
/* What the running kernel can do. Each answer comes from a real sample. */
#ifndef CAPTURE_PERF_PROBES_H
#define CAPTURE_PERF_PROBES_H

#include "capture/source.h"

enum feature_id {
	FEATURE_PERF_EVENTS,
	FEATURE_KERNEL_SAMPLES,
	FEATURE_KERNEL_FRAMES,
	FEATURE_SWITCH_FRAMES,
	FEATURE_USER_PC,
	FEATURE_USER_REGS,
	FEATURE_USER_STACK,
	FEATURE_SWITCH_RECORDS,
	FEATURE_PREEMPT_FLAG,
	FEATURE_KERNEL_SYMBOLS,
	FEATURE_TIMERS,
	FEATURE_MINOR_FAULTS,
	FEATURE_SYSTEM_WIDE,
	FEATURE_HARDWARE,
	FEATURE_WAKERS,
	FEATURE_COW,
	FEATURE_FAULTS,
	NR_FEATURES
};

/* As in struct source_ops. Each feature is tried once. */
bool probe_feature(unsigned int index, struct feature *feature);

/* NULL if the kernel has the feature, else the patch, option or sysctl that gives it. */
const char *feature_fix(enum feature_id id);

/* The tracepoint that fires when one thread wakes another, as near to the waker as any. */
const char *describe_wakeups(struct perfdata_event *event);

#endif
