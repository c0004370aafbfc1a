// SPDX-License-Identifier: GPL-2.0
/*
 * Linked into the recorder, this takes from a new kernel what the vendor's trees lack. OLD_KERNEL
 * is 3.14 (no switch records), 3.10 (no dumps either), 3.0 (nor a user PC in the callchain, nor
 * safe hotplug) or no-pmu (a 3.0 with one CPU, whose callchains are all empty).
 */
#include <errno.h>
#include <stdlib.h>

#include "capture/perf/event.h"
#include "capture/perf/hotplug.h"
#include "capture/perf/sample.h"

typeof(event_open) __real_event_open, __wrap_event_open;
typeof(read_record) __real_read_record, __wrap_read_record;
typeof(hotplug_is_a_danger) __wrap_hotplug_is_a_danger;

static bool is(const char *kernel)
{
	return !strcmp(getenv("OLD_KERNEL") ?: "", kernel);
}

bool __wrap_hotplug_is_a_danger(void)
{
	return is("3.0");
}

int __wrap_event_open(struct event *event, struct perf_event_attr *attr, pid_t pid, int cpu)
{
	bool wants_regs = attr->sample_type & PERF_SAMPLE_REGS_USER;

	event->evsel = NULL;
	if (attr->context_switch)
		return EINVAL;
	if (!is("3.14") && (wants_regs || attr->mmap2))
		return wants_regs ? E2BIG : EINVAL;
	if (!is("3.14") && !is("3.10") && attr->exclude_callchain_user)
		return EINVAL;
	return __real_event_open(event, attr, pid, cpu);
}

void __wrap_read_record(const struct perf_event_header *header, const struct perf_event_attr *attr,
			struct record *record)
{
	static record_u64 chain[UINT16_MAX / sizeof(record_u64)];
	struct sample *sample = &record->sample;
	uint32_t nr = 0;

	__real_read_record(header, attr, record);
	if (record->type != RECORD_SAMPLE || is("3.14") || is("3.10"))
		return;
	for (uint32_t i = 0; is("3.0") && i < sample->nr; i++)
		if (!i || sample->callchain[i - 1] != (uint64_t)PERF_CONTEXT_USER)
			chain[nr++] = sample->callchain[i];
	sample->callchain = chain;
	sample->nr = nr;
}
