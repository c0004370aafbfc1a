/* SPDX-License-Identifier: GPL-2.0 */
/* The faults of kernels that unplug CPUs and lack patch 13-cpu-hotplug. */
#ifndef CAPTURE_PERF_HOTPLUG_H
#define CAPTURE_PERF_HOTPLUG_H

#include <stdbool.h>

/* Whether opening an event on a CPU that is going down corrupts the kernel. */
bool hotplug_is_a_danger(void);
#define HOTPLUG_FIX \
	"a CPU that goes off line could crash this kernel: apply kernel patch 13-cpu-hotplug"

/* False if sysfs does not say. */
bool cpu_is_offline(int cpu);

/* Call it after each attempt to open an event. */
void let_hotplug_pass(void);

#endif
