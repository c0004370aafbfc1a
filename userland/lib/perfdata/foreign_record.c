// SPDX-License-Identifier: GPL-2.0
/* One of the kernel's records, with whatever fields its event asked for -> struct foreign_record. */
#include "lib/perfdata/foreign.h"

#define NR_USER_REGS 16
#define BRANCH_SIZE 24
#define STAMP_FIELDS                                                                   \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

static size_t size_of_fields(uint64_t fields)
{
	return __builtin_popcountll(fields) * sizeof(uint64_t);
}

static uint64_t take_if(struct cursor *cursor, uint64_t is_there)
{
	return is_there ? take_u64(cursor) : 0;
}

/* All events of a file have the id at the same place. The records that perf makes up have none. */
static const struct foreign_event *event_of(const struct foreign_file *file, struct cursor cursor,
					    bool is_sample)
{
	uint64_t type = file->events->attr.sample_type;
	bool is_outermost = type & PERF_SAMPLE_IDENTIFIER;
	const struct foreign_id *id;

	if (file->nr_events == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return file->events;
	if (is_sample)
		take(&cursor, is_outermost ? 0 : size_of_fields(type & BEFORE_ID));
	else
		take(&cursor, cursor.left - sizeof(uint64_t) -
				      (is_outermost ? 0 : size_of_fields(type & AFTER_ID)));
	id = table_find(&file->ids, take_u64(&cursor), 0);
	return id ? &file->events[id->event] : is_sample ? NULL : file->events;
}

static void take_ids(struct cursor *cursor, uint64_t type, struct perfdata_stamp *stamp)
{
	uint64_t ids = take_if(cursor, type & PERF_SAMPLE_TID);

	stamp->pid = ids;
	stamp->tid = ids >> 32;
	stamp->time = take_if(cursor, type & PERF_SAMPLE_TIME);
}

static void skip_counts(struct cursor *cursor, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? (uint16_t)take_u64(cursor) : 1;
	uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	take(cursor, size_of_fields(format & times) +
			     count * (sizeof(uint64_t) +
				      size_of_fields(format & ~(times | PERF_FORMAT_GROUP))));
}

static void take_user_state(struct cursor *cursor, const struct perf_event_attr *attr,
			    struct foreign_record *record)
{
	uint64_t abi = take_if(cursor, attr->sample_type & PERF_SAMPLE_REGS_USER), room;

	for (int i = 0; abi && i < 64; i++) {
		uint64_t value = take_if(cursor, attr->sample_regs_user >> i & 1);

		if (abi == PERF_SAMPLE_REGS_ABI_32 && i < NR_USER_REGS &&
		    attr->sample_regs_user >> i & 1) {
			record->regs.r[i] = value;
			record->regs.known |= UNWIND_KNOWN(i);
		}
	}
	room = take_if(cursor, attr->sample_type & PERF_SAMPLE_STACK_USER);
	if (!room)
		return;
	record->stack.bytes = take(cursor, room % 8 ? SIZE_MAX : min_u64(room, SIZE_MAX));
	record->stack.start = record->regs.r[UNWIND_SP];
	record->stack.size = min_u64(take_u64(cursor), room);
	record->stack_limit = attr->sample_stack_user;
}

static void decode_sample(struct cursor *cursor, const struct perf_event_attr *attr,
			  struct foreign_record *record)
{
	struct perfdata_record *common = &record->common;
	uint64_t type = attr->sample_type, count;

	take_if(cursor, type & PERF_SAMPLE_IDENTIFIER);
	record->ip = take_if(cursor, type & PERF_SAMPLE_IP);
	take_ids(cursor, type, &common->stamp);
	common->sample.extra_fields = type & PERF_SAMPLE_ADDR;
	common->sample.address = take_if(cursor, type & PERF_SAMPLE_ADDR);
	take(cursor, size_of_fields(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	common->stamp.cpu = take_if(cursor, type & PERF_SAMPLE_CPU);
	common->sample.period = type & PERF_SAMPLE_PERIOD ? take_u64(cursor) :
				attr->freq		  ? 1 :
							    attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		skip_counts(cursor, attr->read_format);
	count = take_if(cursor, type & PERF_SAMPLE_CALLCHAIN);
	common->callchain = take_callchain(cursor, count);
	common->nr = count;
	if (type & PERF_SAMPLE_RAW) {
		count = take_u32(cursor);
		take(cursor, count % 8 == sizeof(uint32_t) ? count : SIZE_MAX);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		count = (uint16_t)take_u64(cursor);
		take_if(cursor, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
		take(cursor, count * BRANCH_SIZE);
	}
	if (!cursor->overrun)
		take_user_state(cursor, attr, record);
}

static void decode_mapping(struct cursor *cursor, const struct perf_event_header *header,
			   struct perfdata_mapping *mapping)
{
	mapping->start = take_u64(cursor);
	mapping->size = take_u64(cursor);
	mapping->offset = take_u64(cursor);
	mapping->executable = !(header->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (header->type == PERF_RECORD_MMAP2) {
		const uint8_t *file = take(cursor, 4 * sizeof(uint64_t));

		if (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			mapping->id.size = min_u64(*file, sizeof(mapping->id.build_id));
			memcpy(mapping->id.build_id, file + 4, mapping->id.size);
		}
	}
	mapping->path = take_string(cursor);
}

static void decode_other(struct cursor *cursor, const struct perf_event_header *header,
			 struct perfdata_record *record)
{
	struct perfdata_stamp *stamp = &record->stamp;

	if (header->type == PERF_RECORD_LOST) {
		take_u64(cursor);
		record->lost = take_u64(cursor);
		return;
	}
	stamp->pid = take_u32(cursor);
	if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT) {
		record->parent.pid = take_u32(cursor);
		stamp->tid = take_u32(cursor);
		record->parent.tid = take_u32(cursor);
		return;
	}
	stamp->tid = take_u32(cursor);
	if (header->type == PERF_RECORD_COMM) {
		record->exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;
		record->text = take_string(cursor);
		return;
	}
	record->type = PERF_RECORD_MMAP2;
	decode_mapping(cursor, header, &record->mapping);
}

bool foreign_decode(const struct foreign_file *file, const struct perf_event_header *header,
		    struct foreign_record *record)
{
	static const uint32_t wanted = 1 << PERF_RECORD_SAMPLE | 1 << PERF_RECORD_MMAP |
				       1 << PERF_RECORD_MMAP2 | 1 << PERF_RECORD_COMM |
				       1 << PERF_RECORD_FORK | 1 << PERF_RECORD_EXIT |
				       1 << PERF_RECORD_LOST;
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	struct cursor cursor = cursor_of(header), stamp = cursor;
	const struct foreign_event *event;

	*record = (struct foreign_record){ .in_kernel =
						   (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
						   PERF_RECORD_MISC_KERNEL };
	if (header->type >= 32 || !(wanted >> header->type & 1))
		return true;
	event = header->size % 8 ? NULL : event_of(file, cursor, is_sample);
	if (!event)
		return false;
	record->common.type = header->type;
	record->common.stamp.id = event - file->events + 1;
	if (is_sample) {
		decode_sample(&cursor, &event->attr, record);
		return !cursor.overrun;
	}
	if (event->attr.sample_id_all) {
		take(&stamp, stamp.left - size_of_fields(event->attr.sample_type & STAMP_FIELDS));
		take_ids(&stamp, event->attr.sample_type, &record->common.stamp);
	}
	decode_other(&cursor, header, &record->common);
	/* The kernel's own code. */
	if (record->common.type == PERF_RECORD_MMAP2 && record->in_kernel)
		record->common.type = 0;
	return !cursor.overrun;
}
