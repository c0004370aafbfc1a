// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "capture/advice.h"
#include "capture/kernel_symbols.h"
#include "capture/perf/experiment.h"
#include "capture/perf/hotplug.h"
#include "capture/perf/probes.h"
#include "lib/events/events.h"
#include "lib/events/fields.h"

#define PATCH(name) "apply kernel patch " name
#define OPTION(name) "build the kernel with CONFIG_" name
#define PARANOID(level) "run as root, or sysctl kernel.perf_event_paranoid=" #level

/* What one sample leaves for a later one to be compared with. */
static uint64_t kernel_ip, previous_time;
static struct trace_field address_field;

static const char *verdict(const struct experiment *experiment, const char *if_missing)
{
	int result = run_experiment(experiment);

	if (result != EACCES && result != EPERM)
		return result ? if_missing : NULL;
	if (strchr(experiment->event, ':'))
		return PARANOID(-1);
	return experiment->flags & CPU_WIDE ? PARANOID(0) : PARANOID(1);
}

static bool is_our_fault(const struct record *record)
{
	return record->sample.address == fault_address;
}

static bool has_kernel_frames(const struct record *record)
{
	const record_u64 *frames;

	if (sample_frames(&record->sample, PERF_CONTEXT_KERNEL, &frames) < 2)
		return false;
	kernel_ip = frames[0];
	return true;
}

static bool has_user_pc(const struct record *record)
{
	const record_u64 *frames;

	return is_our_fault(record) && sample_frames(&record->sample, PERF_CONTEXT_USER, &frames) &&
	       frames[0] == record->sample.ip;
}

static bool has_user_regs(const struct record *record)
{
	return is_our_fault(record) && record->sample.regs.r[UNWIND_PC] == record->sample.ip &&
	       mark_address - record->sample.regs.r[UNWIND_SP] < 256;
}

static bool has_user_stack(const struct record *record)
{
	const struct unwind_range *stack = &record->sample.stack;
	uint32_t offset = mark_address - stack->start;

	return has_user_regs(record) && offset + sizeof(uint32_t) <= stack->size &&
	       ((const uint32_t *)stack->bytes)[offset / sizeof(uint32_t)] == STACK_MARK;
}

static bool is_blocking(const struct record *record)
{
	return record->type == RECORD_BLOCKED;
}

static bool is_preemption(const struct record *record)
{
	return record->type == RECORD_PREEMPTED;
}

/* No tick is shorter than 1 ms, so only a high-resolution timer gives a gap well under that. */
static bool follows_closely(const struct record *record)
{
	uint64_t gap = record->stamp.time - previous_time;

	previous_time = record->stamp.time;
	return gap < 3 * NSEC_PER_MSEC / 4;
}

static const char *probe_kernel_symbols(void)
{
	struct kallsyms kallsyms;
	const char *fix = NULL;

	kernel_symbols_load(&kallsyms);
	if (kallsyms.hidden)
		fix = hidden_symbols_fix();
	else if (!kallsyms_at(&kallsyms, kernel_ip))
		fix = OPTION("KALLSYMS");
	kallsyms_free(&kallsyms);
	return fix;
}

static const char *probe_system_wide(void)
{
	if (hotplug_is_a_danger())
		return HOTPLUG_FIX;
	return verdict(&(struct experiment){ "page-faults", 1, USER_ONLY | CPU_WIDE, act_fault,
					     is_our_fault },
		       OPTION("PERF_EVENTS"));
}

static const char *probe_hardware(void)
{
	unsigned int flags = feature_fix(FEATURE_KERNEL_SAMPLES) ? USER_ONLY : 0;
	int result =
		run_experiment(&(struct experiment){ "cycles", 250000, flags, .act = act_spin });

	if (result == NOT_SHOWN)
		return "the counter opens but never fires: give the PMU its interrupt in the board's code or device tree";
	return result ? OPTION("HW_PERF_EVENTS, on a board that declares its PMU") : NULL;
}

/* sched_wakeup may fire on the woken thread's CPU, in an interrupt. sched_waking came in 4.3. */
const char *describe_wakeups(struct perfdata_event *event)
{
	return event_describe("sched:sched_waking", event) ?
		       event_describe("sched:sched_wakeup", event) :
		       NULL;
}

static const char *probe_wakers(void)
{
	struct perfdata_event event;
	const char *fix = describe_wakeups(&event);

	if (fix)
		return fix;
	free((void *)event.format);
	return verdict(&(struct experiment){ event.name, 1, .act = act_wake_child },
		       "the scheduler's tracepoint gives no samples: " OPTION("EVENT_TRACING"));
}

static bool names_our_fault(const struct record *record)
{
	return trace_integer(&address_field, record->sample.raw, record->sample.raw_size) ==
	       fault_address;
}

static const char *probe_module(const char *name)
{
	struct perfdata_event event;
	const char *fix;

	if (!kernel_takes_module())
		return OPTION("MODULES and CONFIG_KALLSYMS");
	if (!module_is_loaded())
		return "insmod armstack.ko";
	/* The module has its tracepoints only if the kernel has tracing. */
	fix = event_describe(name, &event);
	if (fix)
		return errno == ENOENT ? module_or(fix) : fix;
	trace_find_field(event.format, "address", &address_field);
	free((void *)event.format);
	return verdict(&(struct experiment){ name, 1, 0, act_fault, names_our_fault },
		       "armstack.ko is loaded but did not see a fault: see dmesg");
}

static const char *probe_cow(void)
{
	return probe_module("armstack:cow");
}

static const char *probe_faults(void)
{
	return probe_module("armstack:page_fault");
}

/* A feature is tried by an experiment, with the fix for when that fails, or else by a function. */
/* clang-format off */
static const struct probe {
	const char *name, *meaning;
	bool required;
	enum feature_id after; /* without which it cannot be tried */
	struct experiment experiment;
	const char *fix;
	const char *(*run)(void);
} probes[NR_FEATURES] = {
	[FEATURE_PERF_EVENTS] = { "perf-events", "samples of this process",
		true, FEATURE_PERF_EVENTS, .fix = OPTION("PERF_EVENTS"),
		.experiment = { "page-faults", 1, USER_ONLY, act_fault, is_our_fault } },
	[FEATURE_KERNEL_SAMPLES] = { "kernel-samples", "samples taken in the kernel",
		true, FEATURE_PERF_EVENTS, .fix = OPTION("PERF_EVENTS"),
		.experiment = { "context-switches", 1, 0, act_sleep, NULL } },
	[FEATURE_KERNEL_FRAMES] = { "kernel-frames", "kernel frames in a timer sample",
		true, FEATURE_KERNEL_SAMPLES,
		.fix = OPTION("ARM_UNWIND and CONFIG_HW_PERF_EVENTS, or for the latter ")
			PATCH("07-callchain-without-pmu"),
		.experiment = { "cpu-clock", NSEC_PER_MSEC, WITH_CALLCHAIN, act_spin_in_kernel,
				has_kernel_frames } },
	[FEATURE_SWITCH_FRAMES] = { "switch-frames", "kernel frames in a context switch",
		true, FEATURE_KERNEL_SAMPLES, .fix = PATCH("01-caller-regs"),
		.experiment = { "context-switches", 1, WITH_CALLCHAIN, act_sleep, has_kernel_frames } },
	[FEATURE_USER_PC] = { "user-pc", "the user PC in the kernel's callchain",
		false, FEATURE_PERF_EVENTS, .fix = PATCH("02-user-pc"),
		.experiment = { "page-faults", 1, USER_ONLY | WITH_CALLCHAIN, act_fault, has_user_pc } },
	[FEATURE_USER_REGS] = { "user-regs", "user registers in a sample",
		true, FEATURE_PERF_EVENTS, .fix = PATCH("03-regs-user"),
		.experiment = { "page-faults", 1, USER_ONLY | WITH_REGS, act_fault, has_user_regs } },
	[FEATURE_USER_STACK] = { "user-stack", "the user stack in a sample",
		true, FEATURE_PERF_EVENTS, .fix = PATCH("04-stack-user"),
		.experiment = { "page-faults", 1, USER_ONLY | WITH_STACK, act_fault, has_user_stack } },
	[FEATURE_SWITCH_RECORDS] = { "switch-records", "when each wait begins and ends",
		true, FEATURE_PERF_EVENTS, .fix = PATCH("05-switch-records"),
		.experiment = { "page-faults", 1, USER_ONLY | WITH_SWITCHES, act_sleep, is_blocking } },
	[FEATURE_PREEMPT_FLAG] = { "preempt-flag", "whether a thread blocked or was preempted",
		false, FEATURE_SWITCH_RECORDS, .fix = PATCH("05-switch-records"),
		.experiment = { "page-faults", 1, USER_ONLY | WITH_SWITCHES, act_yield_to_child,
				is_preemption } },
	[FEATURE_KERNEL_SYMBOLS] = { "kernel-symbols", "names for kernel frames",
		false, FEATURE_KERNEL_FRAMES, .run = probe_kernel_symbols },
	[FEATURE_TIMERS] = { "timers", "cpu-clock faster than the tick",
		false, FEATURE_PERF_EVENTS,
		.fix = OPTION("HIGH_RES_TIMERS, and on SMP CONFIG_LOCAL_TIMERS"),
		.experiment = { "cpu-clock", NSEC_PER_MSEC / 4, USER_ONLY, act_spin, follows_closely } },
	/* ARM's early kernels test for them with a flag whose value is 0. */
	[FEATURE_MINOR_FAULTS] = { "minor-faults", "record -e minor-faults",
		false, FEATURE_PERF_EVENTS,
		.fix = "this kernel never reports them: use page-faults",
		.experiment = { "minor-faults", 1, USER_ONLY, act_fault, is_our_fault } },
	[FEATURE_SYSTEM_WIDE] = { "system-wide", "record -a",
		false, FEATURE_PERF_EVENTS, .run = probe_system_wide },
	[FEATURE_HARDWARE] = { "hardware", "cycles and other hardware events",
		false, FEATURE_PERF_EVENTS, .run = probe_hardware },
	[FEATURE_WAKERS] = { "wakers", "who woke each thread",
		false, FEATURE_SYSTEM_WIDE, .run = probe_wakers },
	[FEATURE_COW] = { "cow", "record -e cow",
		false, FEATURE_PERF_EVENTS, .run = probe_cow },
	[FEATURE_FAULTS] = { "faults", "record -e faults",
		false, FEATURE_PERF_EVENTS, .run = probe_faults },
};
/* clang-format on */

const char *feature_fix(enum feature_id id)
{
	static const char *fixes[NR_FEATURES];
	static bool tried[NR_FEATURES];
	const struct probe *probe = &probes[id];

	if (!tried[id]) {
		tried[id] = true;
		fixes[id] = feature_fix(probe->after);
		if (!fixes[id])
			fixes[id] =
				probe->run ? probe->run() : verdict(&probe->experiment, probe->fix);
	}
	return fixes[id];
}

bool probe_feature(unsigned int index, struct feature *feature)
{
	if (index >= NR_FEATURES)
		return false;
	*feature = (struct feature){ probes[index].name, probes[index].meaning,
				     probes[index].required, feature_fix(index) };
	return true;
}
