// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "capture/perf/probes.h"
#include "capture/perf/experiment.h"
#include "lib/procfs/kallsyms.h"
#include "lib/events/tracefs.h"
#include "lib/events/fields.h"
#include "lib/heap/heap.h"

#define PATCH(name) "apply kernel patch " name
#define PARANOID(level) "run as root, or sysctl kernel.perf_event_paranoid=" #level

/* What one sample leaves for a later one to be compared with. */
static uint64_t kernel_ip, previous_time;
static struct trace_field address_field;

static const char *verdict(struct trial trial, const char *if_denied, const char *if_missing)
{
	int result = run_trial(trial);

	if (result == EACCES || result == EPERM)
		return if_denied;
	return result ? if_missing : NULL;
}

/* User-only wherever that is enough, so that an unprivileged user gets a true answer. */
static struct trial faults(bool (*shows)(const struct sample *, uint64_t))
{
	struct trial trial = { sample_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1),
			       .act = act_fault, .sample_shows = shows };

	trial.attr.exclude_kernel = 1;
	return trial;
}

static struct trial clock_ticks(bool (*shows)(const struct sample *, uint64_t))
{
	return (struct trial){ sample_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
					   NSEC_PER_MSEC),
			       .act = act_spin_in_kernel, .sample_shows = shows };
}

static struct trial switches(bool (*shows)(const struct sample *, uint64_t))
{
	return (struct trial){ sample_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1),
			       .act = act_sleep, .sample_shows = shows };
}

static struct trial switch_records(bool (*shows)(const struct perf_event_header *))
{
	struct trial trial = faults(NULL);

	trial.attr.context_switch = 1;
	trial.act = act_sleep;
	trial.record_shows = shows;
	return trial;
}

static struct trial tracepoint_hits(const struct tracepoint *tracepoint, void (*act)(void),
				    bool (*shows)(const struct sample *, uint64_t))
{
	struct trial trial = { sample_attr(PERF_TYPE_TRACEPOINT, tracepoint->id, 1), .act = act,
			       .sample_shows = shows };

	trial.attr.sample_type |= PERF_SAMPLE_RAW;
	return trial;
}

static bool is_any(const struct sample *sample __always_unused, uint64_t time __always_unused)
{
	return true;
}

static bool is_our_fault(const struct sample *sample, uint64_t time __always_unused)
{
	return sample->address == fault_address;
}

static const char *probe_perf_events(void)
{
	return verdict(faults(is_our_fault), PARANOID(1),
		       "build the kernel with CONFIG_PERF_EVENTS");
}

static const char *probe_kernel_samples(void)
{
	return verdict(switches(is_any), PARANOID(1), "build the kernel with CONFIG_PERF_EVENTS");
}

static bool has_kernel_frames(const struct sample *sample, uint64_t time __always_unused)
{
	const record_u64 *frames;

	if (sample_frames(sample, PERF_CONTEXT_KERNEL, &frames) < 2)
		return false;
	kernel_ip = frames[0];
	return true;
}

static const char *probe_kernel_frames(void)
{
	struct trial trial = clock_ticks(has_kernel_frames);

	trial.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	return verdict(
		trial, PARANOID(1),
		"build the kernel with CONFIG_ARM_UNWIND and CONFIG_HW_PERF_EVENTS, or for the latter " PATCH(
			"07-callchain-without-pmu"));
}

static const char *probe_switch_frames(void)
{
	struct trial trial = switches(has_kernel_frames);

	trial.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	return verdict(trial, PARANOID(1), PATCH("01-caller-regs"));
}

static bool has_user_pc(const struct sample *sample, uint64_t time)
{
	const record_u64 *frames;

	return is_our_fault(sample, time) && sample_frames(sample, PERF_CONTEXT_USER, &frames) &&
	       frames[0] == sample->ip;
}

static const char *probe_user_pc(void)
{
	struct trial trial = faults(has_user_pc);

	trial.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	return verdict(trial, PARANOID(1), PATCH("02-user-pc"));
}

static bool has_user_regs(const struct sample *sample, uint64_t time)
{
	return is_our_fault(sample, time) && sample->regs.r[UNWIND_PC] == sample->ip &&
	       mark_address - sample->regs.r[UNWIND_SP] < 256;
}

static const char *probe_user_regs(void)
{
	struct trial trial = faults(has_user_regs);

	ask_user_regs(&trial.attr);
	return verdict(trial, PARANOID(1), PATCH("03-regs-user"));
}

static bool has_user_stack(const struct sample *sample, uint64_t time)
{
	uint32_t offset = mark_address - sample->stack.start;

	return has_user_regs(sample, time) && offset + sizeof(uint32_t) <= sample->stack.size &&
	       ((const uint32_t *)sample->stack.bytes)[offset / sizeof(uint32_t)] == STACK_MARK;
}

static const char *probe_user_stack(void)
{
	struct trial trial = faults(has_user_stack);

	ask_user_stack(&trial.attr, 512);
	return verdict(trial, PARANOID(1), PATCH("04-stack-user"));
}

static bool is_blocking(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SWITCH && record->misc == PERF_RECORD_MISC_SWITCH_OUT;
}

static const char *probe_switch_records(void)
{
	return verdict(switch_records(is_blocking), PARANOID(1), PATCH("05-switch-records"));
}

static bool is_preemption(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SWITCH &&
	       (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
}

static const char *probe_preempt_flag(void)
{
	struct trial trial = switch_records(is_preemption);

	trial.act = act_yield_to_child;
	return verdict(trial, PARANOID(1), PATCH("05-switch-records"));
}

static const char *probe_kernel_symbols(void)
{
	struct kallsyms kallsyms;
	const char *fix = NULL;

	kallsyms_load(&kallsyms);
	if (kallsyms.hidden)
		fix = geteuid() ? "run as root, or sysctl kernel.kptr_restrict=0" :
				  "sysctl kernel.kptr_restrict=1";
	else if (!kallsyms_at(&kallsyms, kernel_ip))
		fix = "build the kernel with CONFIG_KALLSYMS";
	kallsyms_free(&kallsyms);
	return fix;
}

/* No tick is shorter than 1 ms, so only a high-resolution timer gives a gap well under that. */
static bool follows_closely(const struct sample *sample __always_unused, uint64_t time)
{
	uint64_t gap = time - previous_time;

	previous_time = time;
	return gap < 3 * NSEC_PER_MSEC / 4;
}

static const char *probe_timers(void)
{
	struct trial trial = clock_ticks(follows_closely);

	trial.attr.sample_period = NSEC_PER_MSEC / 4;
	trial.attr.exclude_kernel = 1;
	trial.act = act_spin;
	return verdict(
		trial, PARANOID(1),
		"build the kernel with CONFIG_HIGH_RES_TIMERS, and on SMP CONFIG_LOCAL_TIMERS");
}

/* ARM's early kernels test for them with a flag whose value is 0. */
static const char *probe_minor_faults(void)
{
	struct trial trial = faults(is_our_fault);

	trial.attr.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
	return verdict(trial, PARANOID(1), "this kernel never reports them: use page-faults");
}

static const char *probe_system_wide(void)
{
	struct trial trial = faults(is_our_fault);

	trial.cpu_wide = true;
	return verdict(trial, PARANOID(0), "build the kernel with CONFIG_PERF_EVENTS");
}

static const char *probe_hardware(void)
{
	struct trial trial = { sample_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 250000),
			       .act = act_spin, .sample_shows = is_any };
	int result;

	trial.attr.exclude_kernel = !!feature_fix(FEATURE_KERNEL_SAMPLES);
	result = run_trial(trial);
	if (result == TRIAL_NOT_SHOWN)
		return "the counter opens but never fires: give the PMU its interrupt in the board's code or device tree";
	return result ?
		       "build the kernel with CONFIG_HW_PERF_EVENTS, on a board that declares its PMU" :
		       NULL;
}

static const char *probe_wakers(void)
{
	struct tracepoint wakeup;
	bool in_waker;
	const char *fix = find_wakeup_tracepoint(&wakeup, &in_waker);

	if (fix)
		return fix;
	free(wakeup.format);
	return verdict(
		tracepoint_hits(&wakeup, act_wake_child, is_any), PARANOID(-1),
		"the scheduler's tracepoint gives no samples: build the kernel with CONFIG_EVENT_TRACING");
}

/* The same conditions that stop the module's build or load. */
static const char *module_fix(void)
{
	static const struct {
		const char *symbol, *or_symbol, *fix;
	} needs[] = {
		{ "register_kprobe", NULL, "build the kernel with CONFIG_KPROBES" },
		{ "perf_tp_event", NULL,
		  "build the kernel with CONFIG_FTRACE and CONFIG_ENABLE_DEFAULT_TRACERS" },
		{ "handle_mm_fault", NULL, "the kernel lacks the symbol handle_mm_fault" },
		{ "page_add_new_anon_rmap", NULL,
		  "the kernel lacks the symbol page_add_new_anon_rmap" },
		{ "ptep_set_access_flags", NULL,
		  "the kernel lacks the symbol ptep_set_access_flags" },
		{ "force_sig_fault", "force_sig_info",
		  "the kernel lacks the symbol force_sig_fault" },
	};
	const char *fix = NULL;
	char *symbols;

	if (access("/proc/modules", F_OK))
		return "build the kernel with CONFIG_MODULES";
	symbols = read_text("/proc/kallsyms");
	if (!symbols)
		return "build the kernel with CONFIG_KALLSYMS";
	for (size_t i = 0; !fix && i < ARRAY_SIZE(needs); i++) {
		char *line = format_text(" %s\n", needs[i].symbol);

		if (!strstr(symbols, line) &&
		    !(needs[i].or_symbol && strstr(symbols, needs[i].or_symbol)))
			fix = needs[i].fix;
		free(line);
	}
	free(symbols);
	return fix ?: "insmod armstack.ko";
}

static bool names_our_fault(const struct sample *sample, uint64_t time __always_unused)
{
	return trace_integer(&address_field, sample->raw, sample->raw_size) == fault_address;
}

static const char *probe_module(const char *name)
{
	struct tracepoint tracepoint;
	const char *fix;

	if (access("/sys/module/armstack", F_OK))
		return module_fix();
	fix = find_tracepoint(name, &tracepoint);
	if (fix)
		return fix;
	trace_find_field(tracepoint.format, "address", &address_field);
	free(tracepoint.format);
	return verdict(tracepoint_hits(&tracepoint, act_fault, names_our_fault), PARANOID(-1),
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

/* clang-format off */
const struct probe probes[NR_FEATURES] = {
	[FEATURE_PERF_EVENTS] = { "perf-events", "samples of this process",
		probe_perf_events, FEATURE_PERF_EVENTS, true },
	[FEATURE_KERNEL_SAMPLES] = { "kernel-samples", "samples taken in the kernel",
		probe_kernel_samples, FEATURE_PERF_EVENTS, true },
	[FEATURE_KERNEL_FRAMES] = { "kernel-frames", "kernel frames in a timer sample",
		probe_kernel_frames, FEATURE_KERNEL_SAMPLES, true },
	[FEATURE_SWITCH_FRAMES] = { "switch-frames", "kernel frames in a context switch",
		probe_switch_frames, FEATURE_KERNEL_SAMPLES, true },
	[FEATURE_USER_PC] = { "user-pc", "the user PC in the kernel's callchain",
		probe_user_pc, FEATURE_PERF_EVENTS, false },
	[FEATURE_USER_REGS] = { "user-regs", "user registers in a sample",
		probe_user_regs, FEATURE_PERF_EVENTS, true },
	[FEATURE_USER_STACK] = { "user-stack", "the user stack in a sample",
		probe_user_stack, FEATURE_PERF_EVENTS, true },
	[FEATURE_SWITCH_RECORDS] = { "switch-records", "when each wait begins and ends",
		probe_switch_records, FEATURE_PERF_EVENTS, true },
	[FEATURE_PREEMPT_FLAG] = { "preempt-flag", "whether a thread blocked or was preempted",
		probe_preempt_flag, FEATURE_SWITCH_RECORDS, false },
	[FEATURE_KERNEL_SYMBOLS] = { "kernel-symbols", "names for kernel frames",
		probe_kernel_symbols, FEATURE_KERNEL_FRAMES, false },
	[FEATURE_TIMERS] = { "timers", "cpu-clock faster than the tick",
		probe_timers, FEATURE_PERF_EVENTS, false },
	[FEATURE_MINOR_FAULTS] = { "minor-faults", "record -e minor-faults",
		probe_minor_faults, FEATURE_PERF_EVENTS, false },
	[FEATURE_SYSTEM_WIDE] = { "system-wide", "record -a",
		probe_system_wide, FEATURE_PERF_EVENTS, false },
	[FEATURE_HARDWARE] = { "hardware", "cycles and other hardware events",
		probe_hardware, FEATURE_PERF_EVENTS, false },
	[FEATURE_WAKERS] = { "wakers", "who woke each thread",
		probe_wakers, FEATURE_SYSTEM_WIDE, false },
	[FEATURE_COW] = { "cow", "record -e cow",
		probe_cow, FEATURE_PERF_EVENTS, false },
	[FEATURE_FAULTS] = { "faults", "record -e faults",
		probe_faults, FEATURE_PERF_EVENTS, false },
};
/* clang-format on */

const char *feature_fix(enum feature feature)
{
	static const char *fixes[NR_FEATURES];
	static bool tried[NR_FEATURES];
	const struct probe *probe = &probes[feature];

	if (!tried[feature]) {
		tried[feature] = true;
		fixes[feature] = feature_fix(probe->after) ?: probe->run();
	}
	return fixes[feature];
}
