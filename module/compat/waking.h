/* SPDX-License-Identifier: GPL-2.0 */
/* The scheduler's tracepoint sched_waking, which new kernels with tracing have. */
#ifndef ARMSTACK_COMPAT_WAKING_H
#define ARMSTACK_COMPAT_WAKING_H

#include <linux/sched.h>
#include <linux/tracepoint.h>

#if defined(CONFIG_TRACEPOINTS) && defined(HAVE_TRACEPOINT_LIST)

static inline void take_if_waking(struct tracepoint *tracepoint, void *found)
{
	if (!strcmp(tracepoint->name, "sched_waking"))
		*(struct tracepoint **)found = tracepoint;
}

/* Returns whether the probe is now on it. */
static inline bool probe_waking(void (*probe)(void *data, struct task_struct *task), bool on)
{
	struct tracepoint *found = NULL;

	for_each_kernel_tracepoint(take_if_waking, &found);
	if (found && !on)
		tracepoint_probe_unregister(found, probe, NULL);
	return found && on && !tracepoint_probe_register(found, probe, NULL);
}

#else

static inline bool probe_waking(void (*probe)(void *data, struct task_struct *task), bool on)
{
	return false;
}

#endif
#endif
