// SPDX-License-Identifier: GPL-2.0
/* One record's bytes -> struct perfdata_record. */
#include "lib/perfdata/cursor.h"
#include "lib/perfdata/reader.h"

static void take_trailer(struct cursor *cursor, struct perfdata_trailer *trailer)
{
	size_t size = offsetof(struct perfdata_trailer, runnable);

	memcpy(trailer, take(cursor, size), size);
	if (trailer->wait)
		trailer->runnable = take_u64(cursor);
	if (trailer->wait >= PERFDATA_NR_WAITS)
		trailer->wait = PERFDATA_WAIT_OTHER;
	if (trailer->awaits >= PERFDATA_NR_AWAITS)
		trailer->awaits = PERFDATA_AWAITS_UNKNOWN;
}

static void take_object(struct cursor *cursor, struct perfdata_record *record)
{
	struct perfdata_object *object = &record->sample.object;

	object->type = take_u32(cursor);
	object->number = take_u32(cursor);
	if (object->type == PERFDATA_OBJECT_PATH)
		record->text = take_string(cursor);
}

static bool decode_sample(const struct perfdata_reader *reader, struct cursor *cursor,
			  struct perfdata_record *record)
{
	struct perfdata_sample *sample = &record->sample;
	struct perfdata_stamp *stamp = &record->stamp;
	uint64_t nr;

	stamp->id = take_u64(cursor);
	if (stamp->id - 1 >= reader->nr_events)
		return false;
	sample->extra_fields = reader->events[stamp->id - 1].extra_fields;
	take_u64(cursor); /* the IP, which the callchain repeats */
	stamp->pid = take_u32(cursor);
	stamp->tid = take_u32(cursor);
	stamp->time = take_u64(cursor);
	if (sample->extra_fields & PERF_SAMPLE_ADDR)
		sample->address = take_u64(cursor);
	stamp->cpu = take_u64(cursor);
	sample->period = take_u64(cursor);
	nr = take_u64(cursor);
	record->callchain = take_callchain(cursor, nr);
	record->nr = nr;
	if (sample->extra_fields & PERF_SAMPLE_RAW) {
		sample->raw_size = take_u32(cursor);
		if (sample->raw_size % 8 != sizeof(uint32_t))
			return false;
		sample->raw = take(cursor, sample->raw_size);
	}
	if (cursor->overrun)
		return false;
	take_trailer(cursor, &sample->trailer);
	if (sample->trailer.wait && cursor->left)
		take_object(cursor, record);
	return !sample->trailer.wait || sample->trailer.runnable <= sample->period;
}

static bool decode_mapping(struct cursor *cursor, uint16_t misc, struct perfdata_record *record)
{
	struct perfdata_mapping *mapping = &record->mapping;
	const uint64_t *file;

	take_u64(cursor); /* pid and tid, which the stamp repeats */
	mapping->start = take_u64(cursor);
	mapping->size = take_u64(cursor);
	mapping->offset = take_u64(cursor);
	file = take(cursor, 3 * sizeof(*file));
	take_u64(cursor); /* prot and flags */
	mapping->executable = !(misc & PERF_RECORD_MISC_MMAP_DATA);
	mapping->path = take_string(cursor);
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping->id.size = *(const uint8_t *)file;
		if (mapping->id.size > sizeof(mapping->id.build_id))
			return false;
		memcpy(mapping->id.build_id, (const char *)file + 4, mapping->id.size);
	} else if (file[2] == PERFDATA_INO_IS_CHECKSUM) {
		mapping->id.checksum = file[1];
	}
	return true;
}

static bool decode_stamped(struct cursor *cursor, uint16_t misc, struct perfdata_record *record)
{
	const uint32_t *ids;

	if (cursor->left < sizeof(record->stamp))
		return false;
	cursor->left -= sizeof(record->stamp);
	memcpy(&record->stamp, cursor->at + cursor->left, sizeof(record->stamp));

	switch (record->type) {
	case PERF_RECORD_MMAP2:
		return decode_mapping(cursor, misc, record);
	case PERF_RECORD_COMM:
		take_u64(cursor);
		record->exec = misc & PERF_RECORD_MISC_COMM_EXEC;
		record->text = take_string(cursor);
		break;
	case PERF_RECORD_LOST:
		take_u64(cursor);
		record->lost = take_u64(cursor);
		break;
	case PERF_RECORD_KSYMBOL:
		record->symbol.start = take_u64(cursor);
		record->symbol.size = (uint32_t)take_u64(cursor);
		record->text = take_string(cursor);
		break;
	default:
		ids = take(cursor, 4 * sizeof(*ids));
		record->parent.pid = ids[1];
		record->parent.tid = ids[3];
	}
	return true;
}

static bool stamp_interval(struct perfdata_record *record, uint32_t pid, uint32_t tid,
			   uint64_t start, uint64_t end)
{
	record->stamp = (struct perfdata_stamp){ .pid = pid, .tid = tid, .time = end };
	return start <= end;
}

static bool decode_file(struct cursor *cursor, struct perfdata_record *record)
{
	const struct perfdata_file *file = record->file;

	if (cursor->overrun || file->id.size > sizeof(file->id.build_id))
		return false;
	if (record->type == PERFDATA_FILE_PATH) {
		record->text = take_string(cursor);
		return true;
	}
	record->text = (const char *)cursor->at;
	return file->length && file->length <= cursor->left &&
	       file->size <= PERFDATA_MAX_FILE_SIZE &&
	       (uint64_t)file->offset + file->length <= file->size;
}

static bool decode_own(const struct perfdata_reader *reader, struct cursor *cursor,
		       struct perfdata_record *record)
{
	uint64_t kind = take_u64(cursor);

	record->type = kind;
	record->stamp.id = take_u64(cursor);
	if (kind == record->type)
		record->fixed = take(cursor, perfdata_fixed_size(kind));
	switch (kind) {
	case PERFDATA_EVENT_NAME:
		/* Its number is also that of a kernel record. */
		record->type = PERFDATA_RECORD_EVENT_UPDATE;
		/* fallthrough */
	case PERFDATA_EVENT_FORMAT:
		record->text = take_string(cursor);
		return record->stamp.id - 1 < reader->nr_events;
	case PERFDATA_START:
	case PERFDATA_NOTICE:
	case PERFDATA_LABEL:
		record->text = take_string(cursor);
		return true;
	case PERFDATA_PROGRESS:
	case PERFDATA_CHECKSUM:
	case PERFDATA_TRIGGER:
		return true;
	case PERFDATA_SPAN:
		return stamp_interval(record, record->span->pid, record->span->tid,
				      record->span->start, record->span->end);
	case PERFDATA_WAKER:
		record->nr = record->waker->nr;
		record->callchain = take_callchain(cursor, record->nr);
		return stamp_interval(record, record->waker->pid, record->waker->tid, 0,
				      record->waker->time);
	case PERFDATA_OPEN_WAIT:
		take(cursor, sizeof(struct perf_event_header));
		return decode_sample(reader, cursor, record) && record->sample.trailer.wait;
	case PERFDATA_FILE_PATH:
	case PERFDATA_FILE_BYTES:
		return decode_file(cursor, record);
	case PERFDATA_JIT_FILE:
		record->text = (const char *)cursor->at;
		return !cursor->overrun && record->jit_file->length <= cursor->left;
	case PERFDATA_MARKER:
		record->text = take_string(cursor);
		return stamp_interval(record, record->marker->pid, record->marker->tid,
				      record->marker->start, record->marker->end);
	}
	record->type = 0;
	return true;
}

bool perfdata_decode(const struct perfdata_reader *reader, const struct perf_event_header *header,
		     uint64_t offset, struct perfdata_record *record)
{
	struct cursor cursor = cursor_of(header);

	memset(record, 0, sizeof(*record));
	record->type = header->type;
	record->offset = offset;
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		return decode_sample(reader, &cursor, record) && !cursor.overrun;
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_LOST:
	case PERF_RECORD_KSYMBOL:
		return decode_stamped(&cursor, header->misc, record) && !cursor.overrun;
	case PERFDATA_RECORD_EVENT_UPDATE:
		return decode_own(reader, &cursor, record) && !cursor.overrun;
	}
	record->type = 0;
	return true;
}
