// SPDX-License-Identifier: GPL-2.0
/* Finds the events and the records of a file or a stream, and checks them against the checksums. */
#include "lib/heap/heap.h"
#include "lib/perfdata/damage.h"
#include "lib/perfdata/reader.h"

#define EXTRA_FIELDS (PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW)

struct checking {
	uint32_t sum;
	uint64_t sound; /* the end of the last record that can hold a checksum, or 0 */
	bool has_checksums;
};

static void add_event(struct perfdata_reader *reader, uint64_t offset, uint64_t size)
{
	struct perf_event_attr attr = {};

	if (size < PERF_ATTR_SIZE_VER0 || reader->nr_events == PERFDATA_MAX_EVENTS)
		refuse(&reader->input, BAD_HEADER);
	memcpy(&attr, input_bytes(&reader->input, offset, PERF_ATTR_SIZE_VER0),
	       PERF_ATTR_SIZE_VER0);
	if ((attr.sample_type & ~EXTRA_FIELDS) != PERFDATA_SAMPLE_TYPE)
		refuse(&reader->input, FOREIGN);
	*APPEND(reader->events, reader->nr_events) = (struct perfdata_event){
		.name = "[unnamed]",
		.type = attr.type,
		.config = attr.config,
		.period = attr.sample_period,
		.freq = attr.freq,
		.extra_fields = attr.sample_type & EXTRA_FIELDS,
	};
}

/* These two return where the records begin. */
static uint64_t read_stream_header(struct perfdata_reader *reader)
{
	const struct perf_event_header *header;
	uint64_t offset = PERFDATA_STREAM_HEADER_SIZE;

	while ((header = record_at_offset(&reader->input, offset)) &&
	       header->type == PERFDATA_RECORD_ATTR) {
		size_t size = header->size;

		add_event(reader, offset + sizeof(*header), size - sizeof(*header));
		offset += size;
	}
	if (header && header->type == PERFDATA_RECORD_TRACING_DATA && header->size > 8)
		offset += header->size + (uint64_t) * (const uint32_t *)(header + 1);
	return offset;
}

static uint64_t read_file_header(struct perfdata_reader *reader)
{
	struct input *input = &reader->input;
	struct perfdata_header header;

	if (input->size < sizeof(header))
		refuse(input, BAD_HEADER);
	memcpy(&header, input_bytes(input, 0, sizeof(header)), sizeof(header));
	if (header.size < sizeof(header) || !header.attr_size ||
	    header.attrs.offset > input->size ||
	    header.attrs.size > input->size - header.attrs.offset)
		refuse(input, BAD_HEADER);
	for (uint64_t i = 0; i < header.attrs.size / header.attr_size; i++)
		add_event(reader, header.attrs.offset + i * header.attr_size, header.attr_size);
	return header.data.offset;
}

/* PERFDATA_START comes first, and is what tells armstack's recordings from perf's. */
static void read_start(struct perfdata_reader *reader)
{
	const struct perf_event_header *header =
		record_at_offset(&reader->input, reader->first_offset);
	struct perfdata_record record;

	if (!header || !perfdata_decode(reader, xmemdup(header, header->size, header->size),
					reader->first_offset, &record))
		refuse(&reader->input, BAD_HEADER);
	if (record.type != PERFDATA_START)
		refuse(&reader->input, FOREIGN);
	if (record.start->version != PERFDATA_VERSION &&
	    record.start->version != PERFDATA_VERSION_COMPRESSED)
		refuse(&reader->input,
		       format_text(
			       "its format is version %u, and this armstack reads versions %u and %u",
			       record.start->version, PERFDATA_VERSION,
			       PERFDATA_VERSION_COMPRESSED));
	if (!reader->nr_events)
		refuse(&reader->input, BAD_HEADER);
	reader->start = record.start;
	reader->progress = record.start->time;
	reader->end = record.start->time;
}

/* The others describe the recording as a whole, or are of a kind that this reader does not know. */
static bool is_handed_on(const struct perfdata_record *record)
{
	return record->type && record->type != PERFDATA_START &&
	       record->type != PERFDATA_RECORD_EVENT_UPDATE &&
	       record->type != PERFDATA_EVENT_FORMAT && record->type != PERFDATA_PROGRESS &&
	       record->type != PERFDATA_CHECKSUM;
}

static void note_record(struct perfdata_reader *reader, const struct perfdata_record *record)
{
	if (is_handed_on(record)) {
		order_note(&reader->order, record);
		reader->end = max_u64(reader->end, record->stamp.time);
	} else if (record->type == PERFDATA_RECORD_EVENT_UPDATE) {
		reader->events[record->stamp.id - 1].name = xstrdup(record->text);
	} else if (record->type == PERFDATA_EVENT_FORMAT) {
		reader->events[record->stamp.id - 1].format = xstrdup(record->text);
	} else if (record->type == PERFDATA_PROGRESS) {
		reader->finished = record->progress->finished;
		reader->progress = max_u64(reader->progress, record->progress->time);
		reader->end = max_u64(reader->end, reader->progress);
	}
}

/* What lies between the header and the records counts towards the first checksum. */
static uint32_t sum_preamble(struct perfdata_reader *reader)
{
	uint64_t at = reader->stream ? PERFDATA_STREAM_HEADER_SIZE : sizeof(struct perfdata_header);
	uint32_t sum = 0;

	for (size_t size; at < reader->first_offset; at += size) {
		size = min_u64(reader->first_offset - at, INPUT_MAX_BYTES);
		sum = perfdata_sum(sum, input_bytes(&reader->input, at, size), size);
	}
	return sum;
}

/* A recording has a checksum in each place for one, or else in none. */
static void check_record(struct input *input, struct checking *checking,
			 const struct perf_event_header *header, uint32_t type, uint64_t offset)
{
	size_t size = header->size - sizeof(uint32_t);
	uint32_t stored = *(const uint32_t *)((const char *)header + size), sum;

	if (type != PERFDATA_PROGRESS && type != PERFDATA_CHECKSUM) {
		checking->sum = perfdata_sum(checking->sum, header, header->size);
		return;
	}
	if (!checking->sound)
		checking->has_checksums = stored || type == PERFDATA_CHECKSUM;
	sum = perfdata_sum(checking->sum, header, size) ?: 1;
	if (stored != (checking->has_checksums ? sum : 0))
		refuse_damaged(input, checking->sound, offset + header->size);
	checking->sound = offset + header->size;
	checking->sum = 0;
}

/* These two move the end of the records past what they scan. This one returns the type. */
static uint32_t scan_record(struct perfdata_reader *reader, const struct perf_event_header *header)
{
	struct perfdata_record record;

	if (perfdata_decode(reader, header, reader->end_offset, &record))
		note_record(reader, &record);
	else
		reader->malformed++;
	reader->end_offset += header->size;
	return record.type;
}

static void scan_compressed(struct perfdata_reader *reader, const struct perf_event_header *header,
			    uint64_t offset)
{
	uint64_t end =
		reader->end_offset + packs_add(&reader->packs, header, offset, reader->end_offset);

	if (end == reader->end_offset) {
		reader->malformed++;
		reader->end_offset += header->size;
	}
	while (reader->end_offset < end)
		scan_record(reader,
			    record_at_position(&reader->input, &reader->packs, reader->end_offset));
}

/* The header's data size is not used: it lags in a file whose recorder died. */
static void scan_records(struct perfdata_reader *reader)
{
	struct checking checking = { .sum = sum_preamble(reader) };
	struct input *input = &reader->input;
	uint64_t offset = reader->first_offset;
	const struct perf_event_header *header;

	reader->end_offset = offset;
	/* perf's features follow the end of a file. In a stream, another process may write on. */
	while ((reader->stream || !reader->finished) &&
	       (header = record_at_offset(input, offset))) {
		uint32_t type = header->type;

		reader->finished = false;
		if (type == PERFDATA_RECORD_COMPRESSED)
			scan_compressed(reader, header, offset);
		else
			type = scan_record(reader, header);
		check_record(input, &checking, header, type, offset);
		offset += header->size;
	}
	if (reader->stream || !reader->finished)
		reader->unread = input->size - offset;
	if (reader->unread)
		check_tail(input, checking.sound, offset);
	if (reader->unread || reader->malformed || !reader->finished)
		check_line_ends(input);
}

void perfdata_open_input(struct input *input, const char *path)
{
	input_open(input, path);
	check_magic(input);
	input_read_to_end(input);
	if (input->size < PERFDATA_STREAM_HEADER_SIZE)
		refuse(input, BAD_HEADER);
}

void perfdata_open(struct perfdata_reader *reader, const char *path)
{
	struct input input;

	perfdata_open_input(&input, path);
	perfdata_read(reader, &input);
}

void perfdata_read(struct perfdata_reader *reader, const struct input *opened)
{
	struct input *input = &reader->input;
	const uint64_t *words;

	*reader = (struct perfdata_reader){ .input = *opened };
	words = input_bytes(input, 0, PERFDATA_STREAM_HEADER_SIZE);
	reader->stream = words[1] == PERFDATA_STREAM_HEADER_SIZE;
	reader->first_offset =
		reader->stream ? read_stream_header(reader) : read_file_header(reader);
	read_start(reader);
	scan_records(reader);
}

void perfdata_rewind(struct perfdata_reader *reader)
{
	input_rewind(&reader->input);
	order_rewind(&reader->order);
	reader->next_offset = reader->first_offset;
	reader->next_chunk = 0;
}

/* Returns the size of a record that the first pass has seen. A malformed one gets type 0. */
static size_t read_again(struct perfdata_reader *reader, uint64_t offset,
			 struct perfdata_record *record)
{
	const struct perf_event_header *header =
		record_at_position(&reader->input, &reader->packs, offset);

	if (!header)
		errx(1, "%s: it changed while it was being read", reader->input.name);
	if (!perfdata_decode(reader, header, offset, record))
		record->type = 0;
	return header->size;
}

static void read_chunk(struct perfdata_reader *reader, size_t chunk)
{
	uint64_t end = min_u64((chunk + 1ULL) * ORDER_CHUNK_SIZE, reader->end_offset);
	struct perfdata_record record;

	while (reader->next_offset < end) {
		reader->next_offset += read_again(reader, reader->next_offset, &record);
		if (is_handed_on(&record))
			order_add(&reader->order, &record);
	}
	order_end_chunk(&reader->order, chunk);
}

bool perfdata_next(struct perfdata_reader *reader, struct perfdata_record *record)
{
	uint64_t offset;

	do {
		while (!order_next(&reader->order, &offset)) {
			if (reader->next_chunk == reader->order.nr_chunks)
				return false;
			/* Those with no time have taken the window to the end of the file. */
			if (!reader->next_chunk)
				input_rewind(&reader->input);
			read_chunk(reader, reader->next_chunk++);
		}
		read_again(reader, offset, record);
	} while (!is_handed_on(record));
	return true;
}
