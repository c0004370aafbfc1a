// SPDX-License-Identifier: GPL-2.0
/* Finds the events and the records of a file or a stream, and puts the records in order. */
#include <byteswap.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/heap/heap.h"
#include "lib/perfdata/reader.h"

#define EXTRA_FIELDS (PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW)

#define FOREIGN "this perf.data was not recorded by armstack: read it with 'perf report'"
#define BAD_HEADER "the recording is cut short or damaged in its header"

static void __attribute__((noreturn)) refuse(const struct perfdata_reader *reader, const char *why)
{
	errx(1, "%s: %s", reader->name, why);
}

static void check_magic(const struct perfdata_reader *reader)
{
	uint64_t magic = 0;

	if (!reader->size)
		refuse(reader, "it is empty");
	memcpy(&magic, reader->bytes, min_u64(reader->size, sizeof(magic)));
	if (magic == bswap_64(PERFDATA_MAGIC) || !memcmp(&magic, "PERFFILE", sizeof(magic)))
		refuse(reader, FOREIGN);
	if ((uint16_t)magic == 0x8b1f)
		refuse(reader, "it is compressed: use 'zcat FILE | armstack report -i -'");
	if (magic != PERFDATA_MAGIC)
		refuse(reader, "not a recording: it does not begin with PERFILE2");
}

static void read_pipe(struct perfdata_reader *reader, int fd)
{
	size_t capacity = 1 << 16;
	char *bytes = xmalloc(capacity);
	ssize_t got;

	while ((got = read(fd, bytes + reader->size, capacity - reader->size)) > 0) {
		reader->size += got;
		if (reader->size < capacity)
			continue;
		reader->bytes = bytes;
		check_magic(reader);
		if (capacity > SIZE_MAX / 2)
			refuse(reader, "too large for this machine");
		capacity *= 2;
		bytes = xrealloc(bytes, capacity);
	}
	if (got < 0)
		err(1, "%s", reader->name);
	reader->bytes = bytes;
}

static void load(struct perfdata_reader *reader, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	reader->name = is_stdin ? "standard input" : path;
	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", reader->name);
	if (isatty(fd))
		refuse(reader, "it is a terminal, not a recording");
	if (S_ISREG(status.st_mode) && status.st_size) {
		reader->size = status.st_size;
		if ((off_t)reader->size != status.st_size)
			refuse(reader, "too large for this machine");
		reader->bytes = mmap(NULL, reader->size, PROT_READ, MAP_PRIVATE, fd, 0);
		if (reader->bytes == MAP_FAILED)
			err(1, "%s", reader->name);
	} else {
		read_pipe(reader, fd);
	}
	if (!is_stdin)
		close(fd);
}

static void add_event(struct perfdata_reader *reader, size_t offset, size_t size)
{
	struct perf_event_attr attr = {};

	if (size < PERF_ATTR_SIZE_VER0 || reader->nr_events == PERFDATA_MAX_EVENTS)
		refuse(reader, BAD_HEADER);
	memcpy(&attr, reader->bytes + offset, PERF_ATTR_SIZE_VER0);
	if ((attr.sample_type & ~EXTRA_FIELDS) != PERFDATA_SAMPLE_TYPE)
		refuse(reader, FOREIGN);
	*APPEND(reader->events, reader->nr_events) = (struct perfdata_event){
		.name = "[unnamed]",
		.type = attr.type,
		.config = attr.config,
		.period = attr.sample_period,
		.freq = attr.freq,
		.extra_fields = attr.sample_type & EXTRA_FIELDS,
	};
}

/* NULL unless a whole record lies at offset. */
static const struct perf_event_header *header_at(const struct perfdata_reader *reader,
						 uint64_t offset)
{
	const struct perf_event_header *header;

	if (offset % 8 || offset > reader->size - sizeof(*header))
		return NULL;
	header = (const void *)(reader->bytes + offset);
	if (!header->size || header->size % 8 || header->size > reader->size - offset)
		return NULL;
	return header;
}

/* These two return where the records begin. */
static uint64_t read_stream_header(struct perfdata_reader *reader)
{
	const struct perf_event_header *header;
	uint64_t offset = PERFDATA_STREAM_HEADER_SIZE;

	while ((header = header_at(reader, offset)) && header->type == PERFDATA_RECORD_ATTR) {
		add_event(reader, offset + sizeof(*header), header->size - sizeof(*header));
		offset += header->size;
	}
	if (header && header->type == PERFDATA_RECORD_TRACING_DATA && header->size > 8)
		offset += header->size + (uint64_t) * (const uint32_t *)(header + 1);
	return offset;
}

static uint64_t read_file_header(struct perfdata_reader *reader)
{
	const struct perfdata_header *header = (const void *)reader->bytes;

	if (reader->size < sizeof(*header) || header->size < sizeof(*header) ||
	    !header->attr_size || header->attrs.offset > reader->size ||
	    header->attrs.size > reader->size - header->attrs.offset)
		refuse(reader, BAD_HEADER);
	for (uint64_t i = 0; i < header->attrs.size / header->attr_size; i++)
		add_event(reader, header->attrs.offset + i * header->attr_size, header->attr_size);
	return header->data.offset;
}

/* PERFDATA_START comes first, and is what tells armstack's recordings from perf's. */
static void read_start(struct perfdata_reader *reader, uint64_t offset)
{
	struct perfdata_record record;

	if (!header_at(reader, offset) || !perfdata_decode(reader, offset, &record))
		refuse(reader, BAD_HEADER);
	if (record.type != PERFDATA_START)
		refuse(reader, FOREIGN);
	if (record.start->version != PERFDATA_VERSION)
		errx(1, "%s: its format is version %u, and this armstack reads version %u",
		     reader->name, record.start->version, PERFDATA_VERSION);
	if (!reader->nr_events)
		refuse(reader, BAD_HEADER);
	reader->start = record.start;
	reader->progress = record.start->time;
	reader->end = record.start->time;
}

static void index_record(struct perfdata_reader *reader, const struct perfdata_record *record)
{
	uint64_t time = record->stamp.time;

	switch (record->type) {
	case 0:
	case PERFDATA_START:
		return;
	case PERFDATA_RECORD_EVENT_UPDATE:
		reader->events[record->stamp.id - 1].name = record->text;
		return;
	case PERFDATA_EVENT_FORMAT:
		reader->events[record->stamp.id - 1].format = record->text;
		return;
	case PERFDATA_PROGRESS:
		time = record->progress->time;
		reader->finished = record->progress->finished;
		reader->progress = max_u64(reader->progress, time);
		break;
	default:
		*APPEND(reader->order, reader->nr_records) =
			(struct perfdata_place){ time, record->offset,
						 record->type == PERF_RECORD_KSYMBOL };
	}
	reader->end = max_u64(reader->end, time);
}

/* The header's data size is not used: it lags in a file whose recorder died. */
static void index_records(struct perfdata_reader *reader, size_t offset)
{
	const struct perf_event_header *header;
	struct perfdata_record record;

	for (; (header = header_at(reader, offset)); offset += header->size) {
		reader->finished = false;
		if (perfdata_decode(reader, offset, &record))
			index_record(reader, &record);
		else
			reader->malformed++;
		/* perf's features follow in a file. In a stream, another process may write on. */
		if (reader->finished && !reader->stream)
			return;
	}
	reader->unread = reader->size - offset;
}

static int compare_places(const void *left, const void *right)
{
	const struct perfdata_place *a = left, *b = right;

	return compare_numbers(a->time, b->time) ?: compare_numbers(a->offset, b->offset);
}

static void order_records(struct perfdata_reader *reader)
{
	uint64_t earliest = UINT64_MAX;
	bool sorted = true;

	for (size_t i = reader->nr_records; i--;) {
		struct perfdata_place *place = &reader->order[i];

		/* Whatever its stamp says, a kernel symbol holds for all that follows it. */
		if (place->defines_symbol)
			place->time = earliest;
		if (place->time > earliest)
			sorted = false;
		else
			earliest = place->time;
	}
	if (!sorted)
		qsort(reader->order, reader->nr_records, sizeof(*reader->order), compare_places);
}

void perfdata_open(struct perfdata_reader *reader, const char *path)
{
	uint64_t offset;

	*reader = (struct perfdata_reader){};
	load(reader, path);
	check_magic(reader);
	if (reader->size < PERFDATA_STREAM_HEADER_SIZE)
		refuse(reader, BAD_HEADER);
	reader->stream =
		((const uint64_t *)(const void *)reader->bytes)[1] == PERFDATA_STREAM_HEADER_SIZE;
	offset = reader->stream ? read_stream_header(reader) : read_file_header(reader);
	read_start(reader, offset);
	index_records(reader, offset);
	order_records(reader);
}

void perfdata_read(const struct perfdata_reader *reader, size_t position,
		   struct perfdata_record *record)
{
	if (!perfdata_decode(reader, reader->order[position].offset, record))
		refuse(reader, "it changed while it was being read");
}
