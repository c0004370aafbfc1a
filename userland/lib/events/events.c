// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "capture/perf/probes.h"
#include "lib/events/tracefs.h"
#include "lib/events/events.h"
#include "lib/heap/heap.h"

static const struct {
	const char *name, *alias;
	uint32_t type, config;
	bool has_address;
} counters[] = {
	{ "cpu-clock", "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, false },
	{ "context-switches", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, false },
	{ "page-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, true },
	{ "minor-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, true },
	{ "major-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, true },
	{ "alignment-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, true },
	{ "cpu-migrations", "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, false },
	{ "cycles", "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false },
	{ "instructions", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, false },
	{ "cache-references", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, false },
	{ "cache-misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, false },
	{ "branches", "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	  false },
	{ "branch-misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, false },
	{ "bus-cycles", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, false },
	{ "stalled-cycles-frontend", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
	  false },
	{ "stalled-cycles-backend", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
	  false },
};

static const struct {
	const char *name, *alias;
	enum feature feature;
} module_events[] = {
	{ "armstack:cow", "cow", FEATURE_COW },
	{ "armstack:page_fault", "faults", FEATURE_FAULTS },
};

static struct perfdata_event tracepoint_named(const char *name, const char *fix)
{
	struct tracepoint tracepoint;

	fix = fix ?: find_tracepoint(name, &tracepoint);
	if (fix)
		errx(1, "cannot record %s: %s", name, fix);
	return (struct perfdata_event){ .name = name,
					.format = tracepoint.format,
					.type = PERF_TYPE_TRACEPOINT,
					.config = tracepoint.id,
					.extra_fields = PERF_SAMPLE_RAW };
}

struct perfdata_event event_named(const char *name)
{
	const char *colon = strchr(name, ':');

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		if (!strcmp(name, counters[i].name) || !strcmp(name, counters[i].alias))
			return (struct perfdata_event){
				.name = counters[i].name,
				.type = counters[i].type,
				.config = counters[i].config,
				.extra_fields = counters[i].has_address ? PERF_SAMPLE_ADDR : 0,
			};
	}
	for (size_t i = 0; i < ARRAY_SIZE(module_events); i++)
		if (!strcmp(name, module_events[i].name) || !strcmp(name, module_events[i].alias))
			return tracepoint_named(module_events[i].name,
						feature_fix(module_events[i].feature));

	if (!colon || strpbrk(name, "/."))
		errx(EXIT_USAGE, "'%s' is not an event: see 'armstack record --help'", name);
	if (!colon[1 + strspn(colon + 1, "ukhpP")])
		errx(EXIT_USAGE, "'%s': events take no modifiers, and have user and kernel frames",
		     name);
	return tracepoint_named(name, NULL);
}

static void put_number(FILE *out, uint64_t value, size_t size)
{
	fwrite(&value, size, 1, out);
}

static void put_text(FILE *out, const char *text)
{
	put_number(out, strlen(text), sizeof(uint64_t));
	fputs(text, out);
}

static void put_header_file(FILE *out, const char *name)
{
	char *text = read_events_file(name);

	fwrite(name, strlen(name) + 1, 1, out);
	put_text(out, text ?: "");
	free(text);
}

/* The layout is that of trace-cmd.dat(5), version 0.6, up to the saved command lines. */
void *make_tracing_data(const struct perfdata_event *events, unsigned int nr, size_t *size)
{
	static const char start[] = "\027\010\104tracing0.6\0\0\4"; /* little-endian, 4-byte long */
	unsigned int nr_tracepoints = 0;
	char *data;
	FILE *out;

	for (unsigned int i = 0; i < nr; i++)
		nr_tracepoints += !!events[i].format;
	if (!nr_tracepoints)
		return NULL;

	out = open_memstream(&data, size);
	fwrite(start, sizeof(start) - 1, 1, out);
	put_number(out, getpagesize(), sizeof(uint32_t));
	put_header_file(out, "header_page");
	put_header_file(out, "header_event");
	put_number(out, 0, sizeof(uint32_t)); /* ftrace's own formats */
	put_number(out, nr_tracepoints, sizeof(uint32_t)); /* each as a subsystem of its own */
	for (unsigned int i = 0; i < nr; i++) {
		if (!events[i].format)
			continue;
		fprintf(out, "%.*s%c", (int)strcspn(events[i].name, ":"), events[i].name, 0);
		put_number(out, 1, sizeof(uint32_t));
		put_text(out, events[i].format);
	}
	put_number(out, 0, sizeof(uint32_t)); /* kallsyms */
	put_number(out, 0, sizeof(uint32_t)); /* printk formats */
	put_number(out, 0, sizeof(uint64_t)); /* command lines */
	while (ftell(out) % 8)
		fputc(0, out);
	fclose(out);
	return data;
}
