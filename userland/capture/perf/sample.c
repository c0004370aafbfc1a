// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/sample.h"

#define NR_USER_REGS 16 /* r0-r15: the kernel offers no CPSR */

struct sample_start {
	struct perf_event_header header;
	record_u64 ip;
	uint32_t pid, tid;
	record_u64 time, address, id;
	uint32_t cpu, reserved;
};

struct sample_id {
	uint32_t pid, tid;
	record_u64 time, id;
	uint32_t cpu, reserved;
};

struct cursor {
	const char *at;
	const char *end;
	bool overrun;
};

struct perf_event_attr sample_attr(uint32_t type, uint64_t config, uint64_t period)
{
	return (struct perf_event_attr){
		.type = type,
		.size = PERF_ATTR_SIZE_VER3,
		.config = config,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_CPU,
		.sample_id_all = 1,
		.disabled = 1,
	};
}

void ask_user_regs(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = (1 << NR_USER_REGS) - 1;
}

void ask_user_stack(struct perf_event_attr *attr, uint32_t size)
{
	ask_user_regs(attr);
	attr->sample_type |= PERF_SAMPLE_STACK_USER;
	attr->sample_stack_user = size;
}

struct perfdata_stamp read_stamp(const struct perf_event_header *record)
{
	const struct sample_id *end = (const void *)((const char *)record + record->size);
	const struct sample_start *start = (const void *)record;

	if (record->type == PERF_RECORD_SAMPLE)
		return (struct perfdata_stamp){ start->pid, start->tid, start->time,
						start->cpu, 0,		start->id };
	end--;
	return (struct perfdata_stamp){ end->pid, end->tid, end->time, end->cpu, 0, end->id };
}

static const void *take(struct cursor *cursor, uint64_t size)
{
	const void *bytes = cursor->at;

	if (size > (size_t)(cursor->end - cursor->at)) {
		cursor->overrun = true;
		return NULL;
	}
	cursor->at += size;
	return bytes;
}

static uint64_t take_u64(struct cursor *cursor)
{
	const record_u64 *value = take(cursor, sizeof(*value));

	return value ? *value : 0;
}

static void take_regs(struct cursor *cursor, struct unwind_regs *regs)
{
	const record_u64 *values;

	if (take_u64(cursor) == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	values = take(cursor, NR_USER_REGS * sizeof(*values));
	if (!values)
		return;
	for (int i = 0; i < NR_USER_REGS; i++)
		regs->r[i] = values[i];
	regs->known = UNWIND_KNOWN_R0_R15;
}

/* The room for the dump, the dump, and how much of the room it fills. */
static void take_stack(struct cursor *cursor, struct sample *sample)
{
	uint64_t room = take_u64(cursor), filled;

	if (!room)
		return;
	sample->stack.bytes = take(cursor, room);
	sample->stack.start = sample->regs.r[UNWIND_SP];
	filled = take_u64(cursor);
	sample->stack.size = filled < room ? filled : room;
}

bool read_sample(const struct perf_event_header *record, uint64_t sample_type,
		 struct sample *sample)
{
	struct cursor cursor = { (const char *)record, (const char *)record + record->size, false };
	const struct sample_start *start = take(&cursor, sizeof(*start));

	if (!start)
		return false;
	*sample = (struct sample){ .ip = start->ip, .address = start->address };
	if (sample_type & PERF_SAMPLE_PERIOD)
		sample->period = take_u64(&cursor);
	if (sample_type & PERF_SAMPLE_CALLCHAIN) {
		sample->nr = take_u64(&cursor);
		sample->callchain = take(&cursor, sample->nr * 8ULL);
	}
	if (sample_type & PERF_SAMPLE_RAW) {
		const uint32_t *size = take(&cursor, sizeof(*size));

		sample->raw_size = size ? *size : 0;
		sample->raw = take(&cursor, sample->raw_size);
	}
	if (sample_type & PERF_SAMPLE_REGS_USER)
		take_regs(&cursor, &sample->regs);
	if (sample_type & PERF_SAMPLE_STACK_USER)
		take_stack(&cursor, sample);
	return !cursor.overrun;
}

uint32_t sample_frames(const struct sample *sample, uint64_t context, const record_u64 **frames)
{
	uint32_t first = 0, end;

	while (first < sample->nr && sample->callchain[first++] != context)
		;
	for (end = first; end < sample->nr; end++)
		if (sample->callchain[end] >= (uint64_t)PERF_CONTEXT_MAX)
			break;
	*frames = sample->callchain + first;
	return end - first;
}
