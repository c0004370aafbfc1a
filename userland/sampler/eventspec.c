// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sampler/eventspec.h"
#include "sampler/log.h"
#include "lib/sys/sys.h"

#define DEFAULT_FREQUENCY 1000
/* The kernel's timer takes no shorter period, and would not say so. */
#define MIN_CLOCK_PERIOD 10000

#define MODULE_SYSTEM "armstack"

static const struct {
	const char *name;
	uint32_t type;
	uint32_t config;
} known_events[] = {
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES },
};

static int read_format(struct event_spec *spec, const char *tracepoint)
{
	static const char *const roots[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	int error = ENOENT;

	for (size_t i = 0; i < COUNT_OF(roots); i++) {
		char path[160];
		FILE *file;

		snprintf(path, sizeof(path), "%s/events/" MODULE_SYSTEM "/%s/format", roots[i],
			 tracepoint);
		file = fopen(path, "re");
		if (file) {
			spec->format[fread(spec->format, 1, sizeof(spec->format) - 1, file)] = '\0';
			fclose(file);
			return 0;
		}
		if (errno != ENOENT)
			error = errno;
	}
	return log_error(error, "cannot read the format of %s: %s; %s", spec->name, strerror(error),
			 error == ENOENT ? "load armstack.ko and mount debugfs or tracefs" :
					   "tracepoints need root");
}

static void append(struct event_spec *spec, const void *bytes, size_t size)
{
	memcpy(spec->tracing_data + spec->tracing_data_size, bytes, size);
	spec->tracing_data_size += size;
}

/* perf's own copy of the format: version 0.5 of trace.dat, with every other section empty. */
static void build_tracing_data(struct event_spec *spec)
{
	static const char start[] = "\x17\x08\x44tracing0.5\0" /* magic and version */
				    "\0\4\0\x10\0\0" /* little-endian, 4-byte long, page size */
				    "header_page\0\1\0\0\0\0\0\0\0\n" /* perf wants a byte */
				    "header_event\0\0\0\0\0\0\0\0\0"
				    "\0\0\0\0" /* no events of ftrace */
				    "\1\0\0\0" MODULE_SYSTEM "\0\1\0\0\0"; /* one of one system */
	uint64_t size = strlen(spec->format), no_symbols_or_strings = 0;

	append(spec, start, sizeof(start) - 1);
	append(spec, &size, sizeof(size));
	append(spec, spec->format, size);
	append(spec, &no_symbols_or_strings, sizeof(no_symbols_or_strings));
	spec->tracing_data_size = (spec->tracing_data_size + 7) & ~7u;
}

static unsigned long number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoul(at + strlen(key), NULL, 10) : 0;
}

static int parse_tracepoint(struct event_spec *spec, const char *tracepoint)
{
	int error = read_format(spec, tracepoint);

	if (error)
		return error;
	spec->attr.type = PERF_TYPE_TRACEPOINT;
	spec->attr.config = number_after(spec->format, "\nID:");
	spec->address_offset = number_after(spec->format, " address;\toffset:");
	spec->description.format = spec->format;
	spec->description.extra_fields = PERF_SAMPLE_RAW;
	spec->is_fault = true;
	build_tracing_data(spec);
	return 0;
}

static int parse_name(struct event_spec *spec)
{
	const char *name = spec->name;

	for (size_t i = 0; i < COUNT_OF(known_events); i++) {
		if (!strcmp(name, known_events[i].name)) {
			spec->attr.type = known_events[i].type;
			spec->attr.config = known_events[i].config;
			return 0;
		}
	}
	if (name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")]) {
		spec->attr.type = PERF_TYPE_RAW;
		spec->attr.config = strtoull(name + 1, NULL, 16);
		return 0;
	}
	if (strchr(name, ','))
		return log_error(EINVAL, "\"%s\": the library samples one event at a time", name);
	if (!strcmp(name, MODULE_SYSTEM ":cow") || !strcmp(name, MODULE_SYSTEM ":page_fault"))
		return parse_tracepoint(spec, strchr(name, ':') + 1);
	if (!strcmp(name, "context-switches") || !strcmp(name, "cs"))
		return log_error(ENOTSUP, "%s: %s; use armstack record", name,
				 "each signal would wake the sleeper and cause the next switch");
	if (strchr(name, ':'))
		return log_error(
			ENOTSUP, "%s: %s %s; use armstack record", name,
			"a signal can fire a tracepoint in turn, so the library takes only",
			"armstack:cow and armstack:page_fault");
	return log_error(EINVAL, "unknown event \"%s\": try cpu-clock, page-faults or cycles",
			 name);
}

/* As in the recorder: a coarse timer fires up to two ticks late, and skips any shorter period. */
static void fit_to_tick(struct event_spec *spec)
{
	struct timespec tick;
	uint64_t least;

	clock_getres(CLOCK_MONOTONIC, &tick);
	least = 5ULL * tick.tv_nsec / 2;
	spec->is_slowed = spec->attr.sample_period < least;
	if (spec->is_slowed)
		spec->attr.sample_period = least;
}

/* The short names mean what they do to armstack record and armstack report. */
static const char *full_name(const char *name)
{
	if (!strcmp(name, "cow"))
		return MODULE_SYSTEM ":cow";
	return strcmp(name, "faults") ? name : MODULE_SYSTEM ":page_fault";
}

static int set_rate(struct event_spec *spec, const struct armstack_options *options)
{
	uint32_t frequency = options->frequency;
	uint64_t period = options->period;

	if (period && frequency)
		return log_error(EINVAL, "give a period or a frequency, not both");
	if (period > INT64_MAX)
		return log_error(EINVAL, "the period must be under 2^63");
	if (!period && !frequency) {
		if (spec->is_fault)
			period = 1;
		else
			frequency = DEFAULT_FREQUENCY;
	}
	if (spec->is_clock && frequency) {
		period = NSEC_PER_SEC / frequency;
		frequency = 0;
	}
	if (spec->is_clock && period < MIN_CLOCK_PERIOD)
		return log_error(EINVAL, "%s takes at most %u samples a second, a period of %u ns",
				 spec->name, NSEC_PER_SEC / MIN_CLOCK_PERIOD, MIN_CLOCK_PERIOD);
	spec->attr.freq = frequency != 0;
	spec->attr.sample_period = frequency ? frequency : period;
	return 0;
}

int event_spec_parse(struct event_spec *spec, const struct armstack_options *options)
{
	struct perfdata_event *description = &spec->description;
	struct perf_event_attr *attr = &spec->attr;
	int error;

	memset(spec, 0, sizeof(*spec));
	snprintf(spec->name, sizeof(spec->name), "%s", full_name(options->event));
	error = parse_name(spec);
	if (error)
		return error;
	if (attr->type == PERF_TYPE_SOFTWARE) {
		spec->is_clock = attr->config <= PERF_COUNT_SW_TASK_CLOCK;
		spec->is_fault = !spec->is_clock;
		description->extra_fields = spec->is_fault ? PERF_SAMPLE_ADDR : 0;
	}
	error = set_rate(spec, options);
	if (error)
		return error;
	if (spec->is_clock)
		fit_to_tick(spec);

	/* An event in user mode is signalled before the thread can enter a system call. */
	attr->exclude_kernel = !(options->flags & ARMSTACK_INCLUDE_KERNEL) && !description->format;
	description->name = spec->name;
	description->type = attr->type;
	description->config = attr->config;
	description->period = attr->sample_period;
	description->freq = attr->freq;
	return 0;
}

static const char *advice(const struct event_spec *spec, int error)
{
	switch (error) {
	case EACCES:
	case EPERM:
		return spec->attr.exclude_kernel ?
			       "it needs root, or kernel.perf_event_paranoid at 2 or less" :
			       "events in the kernel need root, or a lower kernel.perf_event_paranoid";
	case ENOBUFS:
		return "raise kernel.perf_event_mlock_kb or ulimit -l";
	case EMFILE:
		return "raise ulimit -n";
	case ENOSYS:
		return "the kernel needs CONFIG_PERF_EVENTS";
	case EINVAL:
		if (spec->attr.freq)
			return "is the frequency above kernel.perf_event_max_sample_rate?";
	}
	return "this kernel or CPU cannot sample it";
}

int event_spec_explain(const struct event_spec *spec, int error)
{
	/* ARM's PMUs before the Cortex-A15 cannot tell the modes apart. */
	bool needs_kernel = spec->attr.exclude_kernel && !spec->is_clock && !spec->is_fault &&
			    (error == EOPNOTSUPP || error == EPERM);

	return log_error(error, "cannot open %s: %s; %s", spec->name, strerror(error),
			 needs_kernel ? "this CPU may count only with ARMSTACK_INCLUDE_KERNEL" :
					advice(spec, error));
}
