// SPDX-License-Identifier: GPL-2.0
/* Finds the events and the records of another tool's file or stream. */
#include <sys/mman.h>
#include <zstd.h>

#include "lib/heap/names.h"
#include "lib/perfdata/damage.h"
#include "lib/perfdata/foreign.h"
#include "lib/perfdata/reader.h"

#define FEATURE_BUILD_ID 2
#define FEATURE_ARCH 6
#define FEATURE_COMMAND 11
#define FEATURE_EVENT_NAMES 12
#define RECORD_BUILD_ID 67
#define BUILD_ID_HAS_SIZE 0x8000
#define MAX_EXPANDED (2U << 30)

/* simpleperf's own records. Their header has the upper half of the size in place of misc. */
enum {
	SIMPLEPERF_FIRST = 32768,
	SIMPLEPERF_KALLSYMS,
	SIMPLEPERF_PIECE = 32772, /* of a record that is too large for one */
	SIMPLEPERF_LAST_PIECE,
	SIMPLEPERF_EVENT_IDS,
};

/* Bytes that come a piece at a time. */
struct pile {
	char *bytes;
	size_t size, capacity;
};

struct scan {
	struct foreign_file *file;
	struct cursor all;
	struct pile pieces, expanded;
	ZSTD_DStream *zstd;
	bool is_nested;
};

static void make_room(struct pile *pile, size_t size)
{
	if (pile->size + size <= pile->capacity)
		return;
	pile->capacity = 2 * (pile->size + size);
	pile->bytes = xrealloc(pile->bytes, pile->capacity);
}

/* A copy on the heap: no part of the header need be aligned. */
static struct cursor section_at(const struct scan *scan, struct perfdata_section section)
{
	if (section.offset > scan->all.left || section.size > scan->all.left - section.offset)
		return (struct cursor){ "", 0, true };
	return (struct cursor){ xmemdup(scan->all.at + section.offset, section.size,
					section.size + 1),
				section.size, false };
}

/* A size, and that many bytes. A size that would misalign what follows is an overrun. */
static struct cursor take_part(struct cursor *cursor, size_t size)
{
	const char *bytes = take(cursor, size % 4 ? SIZE_MAX : size);

	return (struct cursor){ bytes, cursor->overrun ? 0 : size, cursor->overrun };
}

static char *take_text(struct cursor *cursor)
{
	struct cursor text = take_part(cursor, take_u32(cursor));

	return xstrndup(text.at, strnlen(text.at, text.left));
}

static void add_id(struct foreign_file *file, uint64_t id, uint64_t event)
{
	if (event < file->nr_events)
		((struct foreign_id *)table_get(&file->ids, id, 0, sizeof(struct foreign_id)))
			->event = event;
}

static void add_event(struct foreign_file *file, struct cursor attr, struct cursor ids)
{
	struct foreign_event *event;

	if (attr.left < PERF_ATTR_SIZE_VER0 || file->nr_events == PERFDATA_MAX_EVENTS)
		refuse(file->input, BAD_HEADER);
	event = APPEND(file->events, file->nr_events);
	memcpy(&event->attr, attr.at, min_u64(attr.left, sizeof(event->attr)));
	event->described = (struct perfdata_event){
		.type = event->attr.type,
		.config = event->attr.config,
		.period = event->attr.sample_period,
		.freq = event->attr.freq,
		.extra_fields = event->attr.sample_type & PERF_SAMPLE_ADDR,
	};
	while (ids.left >= sizeof(uint64_t))
		add_id(file, take_u64(&ids), file->nr_events - 1);
}

static void add_build(struct foreign_file *file, uint16_t misc, struct cursor body)
{
	const uint8_t *bytes = (const uint8_t *)take(&body, 28) + sizeof(uint32_t);
	struct foreign_build build = { take_string(&body), .id.size = sizeof(build.id.build_id) };

	memcpy(build.id.build_id, bytes, build.id.size);
	if (misc & BUILD_ID_HAS_SIZE)
		build.id.size = min_u64(bytes[build.id.size], build.id.size);
	/* Older files pad a shorter id with zeros. */
	while (!(misc & BUILD_ID_HAS_SIZE) && build.id.size &&
	       !memcmp(bytes + build.id.size - 4, "\0\0\0", 4))
		build.id.size -= 4;
	if (!body.overrun && build.id.size)
		*APPEND(file->builds, file->nr_builds) = build;
}

static void read_names(struct foreign_file *file, struct cursor *cursor)
{
	uint32_t count = take_u32(cursor), attr_size = take_u32(cursor);

	for (size_t i = 0; i < count && i < file->nr_events; i++) {
		uint64_t nr_ids;

		take_part(cursor, attr_size);
		nr_ids = take_u32(cursor);
		file->events[i].described.name = take_text(cursor);
		take(cursor, nr_ids * sizeof(uint64_t));
	}
}

static void read_feature(struct foreign_file *file, uint64_t feature, struct cursor cursor)
{
	const struct perf_event_header *header;
	char *text;

	switch (feature) {
	case FEATURE_BUILD_ID:
		while (header = take(&cursor, sizeof(*header)),
		       header->size > sizeof(*header) && !cursor.overrun)
			add_build(file, header->misc,
				  take_part(&cursor, header->size - sizeof(*header)));
		break;
	case FEATURE_ARCH:
		text = take_text(&cursor);
		if (*text && (!starts_with(text, "arm") || !strcmp(text, "arm64")))
			errx(1, "%s: it was recorded on %s, and armstack reads only 32-bit ARM",
			     file->input->name, name_of(text));
		free(text);
		break;
	case FEATURE_COMMAND:
		for (uint32_t words = min_u64(take_u32(&cursor), 100); words-- && !cursor.overrun;
		     free(text)) {
			text = take_text(&cursor);
			file->command = reconcat(file->command, file->command ?: "",
						 file->command ? " " : "", text, NULL);
		}
		break;
	case FEATURE_EVENT_NAMES:
		read_names(file, &cursor);
		break;
	}
}

/* perf compresses one stream across all such records, and may split a record between two. */
static void expand(struct scan *scan, struct cursor body)
{
	ZSTD_inBuffer in = { body.at, body.left, 0 };
	struct pile *pile = &scan->expanded;
	ZSTD_outBuffer out;

	scan->zstd = scan->zstd ?: ZSTD_createDStream();
	do {
		if (pile->size > MAX_EXPANDED)
			refuse(scan->file->input,
			       "it expands to more than 2 GiB: record for a shorter time");
		make_room(pile, ZSTD_DStreamOutSize());
		out = (ZSTD_outBuffer){ pile->bytes, pile->capacity, pile->size };
		if (ZSTD_isError(ZSTD_decompressStream(scan->zstd, &out, &in)))
			refuse(scan->file->input,
			       "its compressed records are damaged: copy it again");
		pile->size = out.pos;
	} while (in.pos < in.size || out.pos == out.size);
}

static void read_own_record(struct scan *scan, uint32_t type, uint16_t misc, struct cursor body)
{
	struct foreign_file *file = scan->file;
	struct cursor attr = body;
	size_t size;

	switch (type) {
	case PERFDATA_RECORD_ATTR:
		take_u32(&attr);
		attr = take_part(&body, take_u32(&attr));
		add_event(file, attr, body);
		break;
	case RECORD_BUILD_ID:
		add_build(file, misc, body);
		break;
	case PERFDATA_RECORD_FEATURE:
		size = take_u64(&body);
		read_feature(file, size, body);
		break;
	case SIMPLEPERF_KALLSYMS:
		size = take_u32(&body);
		file->kallsyms = xstrndup(body.at, strnlen(body.at, min_u64(size, body.left)));
		break;
	case SIMPLEPERF_EVENT_IDS:
		for (take_u64(&body); body.left >= 2 * sizeof(uint64_t);) {
			size = take_u64(&body);
			add_id(file, take_u64(&body), size);
		}
		break;
	}
}

static void add_piece(struct scan *scan, uint32_t type, struct cursor body)
{
	struct pile *pile = &scan->pieces;
	struct cursor whole = { pile->bytes, pile->size, false };

	if (type == SIMPLEPERF_PIECE) {
		make_room(pile, body.left + 1);
		memcpy(pile->bytes + pile->size, body.at, body.left);
		pile->size += body.left;
		return;
	}
	type = take_u32(&whole);
	take_u32(&whole);
	if (!whole.overrun && type > SIMPLEPERF_FIRST)
		read_own_record(scan, type, 0, whole);
	pile->size = 0;
}

static void scan_records(struct scan *scan, struct cursor data)
{
	struct foreign_file *file = scan->file;

	while (data.left) {
		const char *start = data.at;
		const struct perf_event_header *header;
		struct perf_event_header copy;
		struct cursor body;
		size_t size;

		memcpy(&copy, take(&data, sizeof(copy)), sizeof(copy));
		size = copy.size + (copy.type > SIMPLEPERF_FIRST ? (size_t)copy.misc << 16 : 0);
		take(&data, size - sizeof(copy));
		if (data.overrun) {
			file->is_cut = true;
			return;
		}
		/* What follows a compressed record is not aligned. */
		header = (uintptr_t)start % 8 ? xmemdup(start, size, size) : (const void *)start;
		body = (struct cursor){ (const char *)(header + 1), size - sizeof(copy), false };
		if (copy.type < PERFDATA_RECORD_ATTR)
			APPEND(file->records, file->nr_records)->header = header;
		else if (copy.type == PERFDATA_RECORD_TRACING_DATA)
			take(&data, take_u32(&body));
		else if (copy.type == PERFDATA_RECORD_COMPRESSED && !scan->is_nested)
			expand(scan, body);
		else if (copy.type == SIMPLEPERF_PIECE || copy.type == SIMPLEPERF_LAST_PIECE)
			add_piece(scan, copy.type, body);
		else
			read_own_record(scan, copy.type, copy.misc, body);
	}
}

static void read_features(struct scan *scan, const struct perfdata_header *header)
{
	struct perfdata_section entry = { header->data.offset + header->data.size, sizeof(entry) },
				section;

	for (unsigned int feature = 0; feature <= FEATURE_EVENT_NAMES; feature++) {
		struct cursor cursor;

		if (!(header->features[0] >> feature & 1))
			continue;
		cursor = section_at(scan, entry);
		memcpy(&section, take(&cursor, sizeof(section)), sizeof(section));
		read_feature(scan->file, feature, section_at(scan, section));
		entry.offset += sizeof(entry);
	}
}

/* Returns its records. A recorder that was killed leaves their size as 0. */
static struct cursor read_header(struct scan *scan)
{
	struct cursor data = scan->all, attrs;
	struct perfdata_header header;

	memcpy(&header, take(&data, sizeof(header)), sizeof(header));
	attrs = section_at(scan, header.attrs);
	if (data.overrun || attrs.overrun || header.attr_size < sizeof(struct perfdata_section) ||
	    header.data.offset > scan->all.left)
		refuse(scan->file->input, BAD_HEADER);
	while (attrs.left) {
		struct cursor attr =
			take_part(&attrs, header.attr_size - sizeof(struct perfdata_section));
		struct perfdata_section ids;

		memcpy(&ids, take(&attrs, sizeof(ids)), sizeof(ids));
		add_event(scan->file, attr, section_at(scan, ids));
	}
	data = (struct cursor){ scan->all.at + header.data.offset,
				scan->all.left - header.data.offset, false };
	scan->file->is_cut = !header.data.size || header.data.size > data.left;
	if (!scan->file->is_cut) {
		data.left = header.data.size;
		read_features(scan, &header);
	}
	return data;
}

static int compare_places(const void *left, const void *right)
{
	const struct foreign_place *a = left, *b = right;

	return compare_numbers(a->time, b->time) ?: compare_numbers(a->number, b->number);
}

/* Each CPU's records come in runs. One that has no time stays with the record before it. */
static void put_in_order(struct foreign_file *file)
{
	struct foreign_record record;
	uint64_t time = 0;
	size_t kept = 0;

	for (size_t i = 0; i < file->nr_records; i++) {
		const struct perf_event_header *header = file->records[i].header;

		if (!foreign_decode(file, header, &record)) {
			file->malformed++;
		} else if (record.common.type) {
			time = record.common.stamp.time ?: time;
			file->records[kept++] = (struct foreign_place){
				record.common.stamp.time || file->events->attr.sample_id_all ?
					record.common.stamp.time :
					time,
				i, header
			};
		}
	}
	file->nr_records = kept;
	sort(file->records, kept, sizeof(*file->records), compare_places);
}

void foreign_open(struct foreign_file *file, struct input *input)
{
	struct scan scan = { file, .all.left = input->size };
	struct cursor data;

	*file = (struct foreign_file){ .input = input };
	scan.all.at = input->window_size == input->size ?
			      xmemdup(input->window, input->size, input->size) :
			      mmap(NULL, input->size, PROT_READ, MAP_PRIVATE, input->fd, 0);
	if (scan.all.at == MAP_FAILED)
		err(1, "%s", input->name);
	data = scan.all;
	take_u64(&data);
	if (take_u64(&data) != PERFDATA_STREAM_HEADER_SIZE)
		data = read_header(&scan);
	scan_records(&scan, data);
	scan.is_nested = true;
	scan_records(&scan, (struct cursor){ scan.expanded.bytes, scan.expanded.size, false });
	if (!file->nr_events)
		refuse(input, BAD_HEADER);
	put_in_order(file);
}
