/* SPDX-License-Identifier: GPL-2.0 */
/* What the running kernel can do. Each answer comes from a real sample. */
#ifndef CAPTURE_PERF_PROBES_H
#define CAPTURE_PERF_PROBES_H

#include <stdbool.h>

enum feature {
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

struct probe {
	const char *name; /* stable: scripts read it from --json */
	const char *meaning;
	const char *(*run)(void);
	enum feature after; /* without which it cannot be tried */
	bool required; /* for the main job: whole stacks of waits */
};

extern const struct probe probes[NR_FEATURES];

/* NULL if the kernel has the feature, else the patch, option or sysctl that gives it. */
const char *feature_fix(enum feature feature);

#endif
