// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/sample.h"
#include "lib/perfdata/cursor.h"

#define NR_USER_REGS 16 /* r0-r15: the kernel offers no CPSR */

struct sample_start {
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

struct perfdata_stamp read_stamp(const struct perf_event_header *header)
{
	const struct sample_id *end = (const void *)((const char *)header + header->size);
	const struct sample_start *start = (const void *)(header + 1);

	if (header->type == PERF_RECORD_SAMPLE)
		return (struct perfdata_stamp){ start->pid, start->tid, start->time, start->cpu,
						.id = start->id };
	end--;
	return (struct perfdata_stamp){ end->pid, end->tid, end->time, end->cpu, .id = end->id };
}

static void take_regs(struct cursor *cursor, struct unwind_regs *regs)
{
	const record_u64 *values = take(cursor, NR_USER_REGS * sizeof(*values));

#pragma GCC unroll 16
	for (int i = 0; i < NR_USER_REGS; i++)
		regs->r[i] = values[i];
	regs->r[UNWIND_CPSR] = 0;
	regs->known = UNWIND_KNOWN_R0_R15;
}

/* The room for the dump, the dump, and how much of the room it fills. */
static void take_stack(struct cursor *cursor, struct sample *sample)
{
	uint32_t room = take_u64(cursor);

	if (!room)
		return;
	sample->stack.bytes = take(cursor, room);
	sample->stack.start = sample->regs.r[UNWIND_SP];
	sample->stack.size = min_u64(take_u64(cursor), room);
}

bool read_sample(const struct perf_event_header *header, uint64_t sample_type,
		 struct sample *sample)
{
	struct cursor cursor = cursor_of(header);
	const struct sample_start *start = take(&cursor, sizeof(*start));

	/* Field by field, because clearing the registers too would be half of this function's cost. */
	sample->ip = start->ip;
	sample->address = start->address;
	sample->period = 0;
	sample->callchain = NULL;
	sample->nr = 0;
	sample->raw = NULL;
	sample->raw_size = 0;
	sample->stack = (struct unwind_range){};
	sample->walk = NULL;
	if (sample_type & PERF_SAMPLE_PERIOD)
		sample->period = take_u64(&cursor);
	if (sample_type & PERF_SAMPLE_CALLCHAIN) {
		sample->nr = take_u64(&cursor);
		sample->callchain = take_callchain(&cursor, sample->nr);
	}
	if (sample_type & PERF_SAMPLE_RAW) {
		sample->raw_size = take_u32(&cursor);
		sample->raw = take(&cursor, sample->raw_size);
	}
	if (sample_type & PERF_SAMPLE_REGS_USER && take_u64(&cursor) != PERF_SAMPLE_REGS_ABI_NONE)
		take_regs(&cursor, &sample->regs);
	else
		sample->regs = (struct unwind_regs){};
	if (sample_type & PERF_SAMPLE_STACK_USER)
		take_stack(&cursor, sample);
	return !cursor.overrun;
}

static void take_mapping(struct cursor *cursor, bool has_inode, struct record *record)
{
	struct perfdata_mapping *mapping = &record->mapping;

	take_u64(cursor); /* pid and tid, which the stamp repeats */
	*mapping = (struct perfdata_mapping){ .start = take_u64(cursor) };
	mapping->size = take_u64(cursor);
	mapping->offset = take_u64(cursor);
	record->inode = 0;
	if (has_inode) {
		record->inode = ((const record_u64 *)take(cursor, 3 * sizeof(uint64_t)))[1];
		/* 3.12 to 3.15 lay the record out without prot and flags. */
		if (*(const uint32_t *)cursor->at < 8)
			take_u64(cursor);
	}
	mapping->path = take_string(cursor);
}

void read_record(const struct perf_event_header *header, const struct perf_event_attr *attr,
		 struct record *record)
{
	struct cursor cursor = cursor_of(header);
	const uint32_t *ids = (const void *)cursor.at;

	record->type = RECORD_NONE;
	/* The event for data mappings also gets a second copy of each fork and exit. */
	if (attr->mmap_data && header->type != PERF_RECORD_MMAP)
		return;
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		record->type = RECORD_SAMPLE;
		if (!read_sample(header, attr->sample_type, &record->sample))
			*record = (struct record){ RECORD_LOST, record->stamp, .lost = 1 };
		else if (!attr->freq)
			record->sample.period = attr->sample_period;
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
			record->type = RECORD_SWITCHED_IN;
		else if (header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
			record->type = RECORD_PREEMPTED;
		else
			record->type = RECORD_BLOCKED;
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		record->type = RECORD_MAPPING;
		take_mapping(&cursor, header->type == PERF_RECORD_MMAP2, record);
		record->mapping.executable = !attr->mmap_data;
		break;
	case PERF_RECORD_COMM: /* pid, tid, name */
		record->type =
			header->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_NAME;
		record->other = (struct thread_id){ ids[0], ids[1] };
		record->name = (const char *)&ids[2];
		break;
	case PERF_RECORD_FORK: /* pid, the parent's, tid, the parent's */
		record->type = RECORD_FORK;
		record->other = (struct thread_id){ ids[0], ids[2] };
		break;
	case PERF_RECORD_EXIT:
		record->type = RECORD_EXIT;
		break;
	}
}
