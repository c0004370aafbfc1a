// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps events off a CPU that is going down. Included by core.c.
 *
 * A CPU's events are removed at CPU_DOWN_PREPARE, but it takes cross-calls
 * for some time after that. An event that is started then cannot be stopped
 * once the CPU has gone, and is freed with its timer still running.
 */

#include <linux/moduleparam.h>

/* Nothing else shows this to user space, short of risking the crash. */
static int perf_hotplug_safe = 1;
core_param(perf_hotplug_safe, perf_hotplug_safe, int, 0444);

/* Set before the removal takes ctx->mutex, and read under it. */
static DEFINE_PER_CPU(bool, perf_cpu_closed);

static int __perf_event_enable(void *info);

/* An event that comes too late is left as if it had been removed. */
static void perf_install_on_cpu(int cpu, struct perf_event *event)
{
	if (per_cpu(perf_cpu_closed, cpu) ||
	    cpu_function_call(cpu, __perf_install_in_context, event))
		event->state = PERF_EVENT_STATE_OFF;
}

/* The removal is a cross-call too, so it cannot come between these steps. */
static int perf_enable_if_attached(void *info)
{
	struct perf_event *event = info;

	if (!(event->attach_state & PERF_ATTACH_CONTEXT))
		return -ENODEV;
	return __perf_event_enable(event);
}

static int perf_hotplug_notify(struct notifier_block *self,
			       unsigned long action, void *cpu)
{
	switch (action & ~CPU_TASKS_FROZEN) {
	case CPU_UP_PREPARE:
	case CPU_DOWN_FAILED:
		per_cpu(perf_cpu_closed, (long)cpu) = false;
		break;
	case CPU_UP_CANCELED:
	case CPU_DOWN_PREPARE:
		per_cpu(perf_cpu_closed, (long)cpu) = true;
		break;
	case CPU_DYING:
		/* Freeing an event spins until its queued wake-up has run. */
		__irq_enter();
		irq_work_run();
		__irq_exit();
		break;
	}
	return NOTIFY_OK;
}

static struct notifier_block perf_hotplug_notifier = {
	.notifier_call = perf_hotplug_notify,
	.priority = CPU_PRI_PERF + 1,
};

static int __init perf_hotplug_init(void)
{
	return register_cpu_notifier(&perf_hotplug_notifier);
}
core_initcall(perf_hotplug_init);
