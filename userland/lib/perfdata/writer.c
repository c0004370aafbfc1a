// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/perfdata/writer.h"

#define PAD(size) (((size) + 7) & ~(size_t)7)

/* The oldest layout that has every field in use, so that old tools accept it. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER3

#define COMMIT_SIZE                                                          \
	(sizeof(struct perf_event_header) + sizeof(struct perfdata_update) + \
	 sizeof(struct perfdata_progress))

static void write_out(struct perfdata_writer *writer, const char *bytes, size_t size)
{
	while (size && !writer->error) {
		ssize_t done = write(writer->fd, bytes, size);

		if (done >= 0) {
			writer->written += done;
			bytes += done;
			size -= done;
		} else if (errno != EINTR) {
			writer->error = errno;
		}
	}
}

static void write_buffer(struct perfdata_writer *writer)
{
	write_out(writer, writer->buffer, writer->used);
	writer->used = 0;
}

/* The buffer's last word is the checksum of its last record. */
static void write_with_checksum(struct perfdata_writer *writer)
{
	size_t size = writer->used - sizeof(uint32_t);
	uint32_t sum = perfdata_sum(writer->sum, writer->buffer, size) ?: 1;

	memcpy(writer->buffer + size, &sum, sizeof(sum));
	writer->sum = 0;
	write_buffer(writer);
}

/* It leaves room for the records of a commit, so that nothing is compressed twice. */
static void compress_buffer(struct perfdata_writer *writer)
{
	if (writer->compressor && writer->used > COMMIT_SIZE)
		writer->used =
			writer->compressor->compress(writer->compressor, writer->buffer,
						     writer->used, writer->used - COMMIT_SIZE);
}

int perfdata_flush(struct perfdata_writer *writer)
{
	static const struct perfdata_update checksum = {
		{ PERFDATA_RECORD_EVENT_UPDATE, 0, PERFDATA_CHECKSUM_SIZE }, PERFDATA_CHECKSUM, 1
	};

	if (writer->spill) {
		writer->spill(writer);
	} else if (writer->in_header) {
		writer->sum = perfdata_sum(writer->sum, writer->buffer, writer->used);
		write_buffer(writer);
	} else if (writer->used) {
		compress_buffer(writer);
		memset(writer->buffer + writer->used, 0, PERFDATA_CHECKSUM_SIZE);
		memcpy(writer->buffer + writer->used, &checksum, sizeof(checksum));
		writer->used += PERFDATA_CHECKSUM_SIZE;
		write_with_checksum(writer);
	}
	return writer->error;
}

/* Makes room for size bytes, so that a record is never split between two writes. */
static inline bool reserve(struct perfdata_writer *writer, size_t size)
{
	if (size > writer->capacity - writer->used)
		perfdata_flush(writer);
	if (!writer->error && (size > writer->capacity || size > PERFDATA_MAX_RECORD))
		writer->error = EMSGSIZE;
	return !writer->error;
}

static inline void put(struct perfdata_writer *writer, const void *bytes, size_t size)
{
	memcpy(writer->buffer + writer->used, bytes, size);
	writer->used += size;
}

static inline void put_u64(struct perfdata_writer *writer, uint64_t value)
{
	*(uint64_t *)(void *)(writer->buffer + writer->used) = value;
	writer->used += sizeof(value);
}

static inline uint64_t pair(uint32_t first, uint32_t second)
{
	return (uint64_t)second << 32 | first;
}

static void put_padded(struct perfdata_writer *writer, const void *bytes, size_t size)
{
	if (size)
		put(writer, bytes, size);
	while (writer->used % 8)
		writer->buffer[writer->used++] = 0;
}

static inline void put_callchain(struct perfdata_writer *writer,
				 const struct perfdata_record *record)
{
	perfdata_copy_callchain((uint64_t *)(void *)(writer->buffer + writer->used), record);
	writer->used += record->nr * sizeof(uint64_t);
}

static inline bool open_record(struct perfdata_writer *writer, uint32_t type, uint16_t misc,
			       size_t payload)
{
	size_t size = sizeof(struct perf_event_header) + payload;

	if (!reserve(writer, size))
		return false;
	put_u64(writer, pair(type, size << 16 | misc));
	return true;
}

static bool open_update(struct perfdata_writer *writer, enum perfdata_kind kind, uint64_t id,
			size_t payload)
{
	if (!open_record(writer, PERFDATA_RECORD_EVENT_UPDATE, 0, 16 + PAD(payload)))
		return false;
	put_u64(writer, kind);
	put_u64(writer, id);
	return true;
}

static size_t tail_size(const struct perfdata_record *record)
{
	if (record->type == PERFDATA_FILE_BYTES)
		return record->file->length;
	if (record->type == PERFDATA_JIT_FILE)
		return record->jit_file->length;
	return record->text ? strlen(record->text) + 1 : record->nr * sizeof(uint64_t);
}

static void write_own(struct perfdata_writer *writer, const struct perfdata_record *record)
{
	size_t fixed = perfdata_fixed_size(record->type);
	size_t tail = tail_size(record);

	if (!open_update(writer, record->type, record->stamp.id ?: 1, fixed + tail))
		return;
	put_padded(writer, record->fixed, fixed);
	if (record->text)
		put_padded(writer, record->text, tail);
	else if (record->nr)
		put_callchain(writer, record);
}

/* The shape of every kernel record but the sample: fields, perhaps a string, and the stamp. */
static void write_stamped(struct perfdata_writer *writer, const struct perfdata_record *record,
			  uint16_t misc, const char *string, const uint64_t *fields, size_t size)
{
	size_t length = string ? strlen(string) + 1 : 0;

	if (!open_record(writer, record->type, misc, size + PAD(length) + sizeof(record->stamp)))
		return;
	put(writer, fields, size);
	put_padded(writer, string, length);
	put(writer, &record->stamp, sizeof(record->stamp));
}

#define FIELDS(...) (const uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ })

static void write_mapping(struct perfdata_writer *writer, const struct perfdata_record *record)
{
	const struct perfdata_mapping *mapping = &record->mapping;
	uint32_t prot = PROT_READ | (mapping->executable ? PROT_EXEC : PROT_WRITE);
	uint16_t misc = PERF_RECORD_MISC_USER;
	/* The device, the inode and its generation; or the size of a build id, and the id. */
	uint64_t file[3] = { mapping->id.size };

	if (!mapping->executable)
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	if (mapping->id.size) {
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		memcpy((char *)file + sizeof(uint32_t), mapping->id.build_id, mapping->id.size);
	} else if (mapping->id.checksum) {
		file[1] = mapping->id.checksum;
		file[2] = PERFDATA_INO_IS_CHECKSUM;
	}
	write_stamped(writer, record, misc, mapping->path,
		      FIELDS(pair(record->stamp.pid, record->stamp.tid), mapping->start,
			     mapping->size, mapping->offset, file[0], file[1], file[2],
			     pair(prot, MAP_PRIVATE)));
}

static uint64_t innermost_address(const struct perfdata_record *record)
{
	if (record->nr - record->nr_frames > 1)
		return record->callchain[1];
	return record->nr_frames ? unwind_frame_address(record->frames) : 0;
}

static void write_sample(struct perfdata_writer *writer, const struct perfdata_record *record)
{
	const struct perfdata_sample *sample = &record->sample;
	bool kernel = record->nr && record->callchain[0] == (uint64_t)PERF_CONTEXT_KERNEL;
	size_t trailer = sample->trailer.wait ? sizeof(sample->trailer) :
						offsetof(struct perfdata_trailer, runnable);
	size_t address = sample->extra_fields & PERF_SAMPLE_ADDR ? sizeof(uint64_t) : 0;
	size_t raw = sample->extra_fields & PERF_SAMPLE_RAW ?
			     PAD(sizeof(uint32_t) + sample->raw_size) :
			     0;
	bool has_object = sample->trailer.wait && sample->object.type;
	size_t path = has_object && record->text ? strlen(record->text) + 1 : 0;
	size_t size = (7 + record->nr + has_object) * sizeof(uint64_t) + address + raw + trailer +
		      PAD(path);

	if (record->type == PERFDATA_OPEN_WAIT)
		open_update(writer, PERFDATA_OPEN_WAIT, record->stamp.id,
			    sizeof(struct perf_event_header) + size);
	if (!open_record(writer, PERF_RECORD_SAMPLE,
			 kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, size))
		return;
	put_u64(writer, record->stamp.id);
	put_u64(writer, innermost_address(record));
	put_u64(writer, pair(record->stamp.pid, record->stamp.tid));
	put_u64(writer, record->stamp.time);
	if (address)
		put_u64(writer, sample->address);
	put_u64(writer, record->stamp.cpu);
	put_u64(writer, sample->period);
	put_u64(writer, record->nr);
	put_callchain(writer, record);
	if (raw) {
		put(writer, &(uint32_t){ raw - sizeof(uint32_t) }, sizeof(uint32_t));
		put_padded(writer, sample->raw, sample->raw_size);
	}
	put(writer, &sample->trailer, offsetof(struct perfdata_trailer, runnable));
	if (sample->trailer.wait)
		put_u64(writer, sample->trailer.runnable);
	if (has_object)
		put_u64(writer, pair(sample->object.type, sample->object.number));
	if (path)
		put_padded(writer, record->text, path);
}

void perfdata_write(struct perfdata_writer *writer, const struct perfdata_record *record)
{
	const struct perfdata_stamp *stamp = &record->stamp;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
	case PERFDATA_OPEN_WAIT:
		write_sample(writer, record);
		break;
	case PERF_RECORD_MMAP2:
		write_mapping(writer, record);
		break;
	case PERF_RECORD_COMM:
		write_stamped(writer, record, record->exec ? PERF_RECORD_MISC_COMM_EXEC : 0,
			      record->text, FIELDS(pair(stamp->pid, stamp->tid)));
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		write_stamped(writer, record, 0, NULL,
			      FIELDS(pair(stamp->pid, record->parent.pid),
				     pair(stamp->tid, record->parent.tid), stamp->time));
		break;
	case PERF_RECORD_LOST:
		write_stamped(writer, record, 0, NULL, FIELDS(stamp->id, record->lost));
		break;
	case PERF_RECORD_KSYMBOL:
		write_stamped(writer, record, PERF_RECORD_MISC_KERNEL, record->text,
			      FIELDS(record->symbol.start, (uint32_t)record->symbol.size));
		break;
	default:
		write_own(writer, record);
	}
}

void perfdata_write_bytes(struct perfdata_writer *writer, const struct perf_event_header *header)
{
	if (reserve(writer, header->size))
		put(writer, header, header->size);
}

static void put_attr(struct perfdata_writer *writer, const struct perfdata_event *event)
{
	struct perf_event_attr attr = {
		.type = event->type,
		.size = ATTR_SIZE,
		.config = event->config,
		.sample_period = event->period,
		.sample_type = PERFDATA_SAMPLE_TYPE | event->extra_fields,
		.freq = event->freq,
		.sample_id_all = 1,
	};

	put(writer, &attr, ATTR_SIZE);
}

static void write_tracing_data(struct perfdata_writer *writer, const struct perfdata_setup *setup)
{
	perfdata_flush(writer);
	if (!setup->tracing_data)
		return;
	writer->sum = perfdata_sum(writer->sum, setup->tracing_data, setup->tracing_data_size);
	write_out(writer, setup->tracing_data, setup->tracing_data_size);
}

static void begin_stream(struct perfdata_writer *writer, const struct perfdata_setup *setup)
{
	static const uint64_t header[] = { PERFDATA_MAGIC, PERFDATA_STREAM_HEADER_SIZE };

	write_out(writer, (const char *)header, sizeof(header));
	for (unsigned int i = 0; i < setup->nr_events; i++) {
		if (!open_record(writer, PERFDATA_RECORD_ATTR, 0, ATTR_SIZE + sizeof(uint64_t)))
			return;
		put_attr(writer, &setup->events[i]);
		put_u64(writer, i + 1);
	}
	/* The data follows this record, whose own size does not count it. */
	if (setup->tracing_data && open_record(writer, PERFDATA_RECORD_TRACING_DATA, 0, 8)) {
		put_u64(writer, setup->tracing_data_size);
		write_tracing_data(writer, setup);
	}
}

/* The header, the ids, the attributes and the tracing data come before the records. */
static void begin_file(struct perfdata_writer *writer, const struct perfdata_setup *setup)
{
	struct perfdata_header *header = &writer->header;

	header->magic = PERFDATA_MAGIC;
	header->size = sizeof(*header);
	header->attr_size = ATTR_SIZE + sizeof(struct perfdata_section);
	header->attrs.offset = sizeof(*header) + setup->nr_events * sizeof(uint64_t);
	header->attrs.size = setup->nr_events * header->attr_size;
	writer->tracing_data.offset = header->attrs.offset + header->attrs.size;
	writer->tracing_data.size = setup->tracing_data_size;
	header->data.offset = writer->tracing_data.offset + writer->tracing_data.size;

	if (!reserve(writer, writer->tracing_data.offset))
		return;
	write_out(writer, (const char *)header, sizeof(*header));
	for (unsigned int i = 0; i < setup->nr_events; i++)
		put_u64(writer, i + 1);
	for (unsigned int i = 0; i < setup->nr_events; i++) {
		put_attr(writer, &setup->events[i]);
		put_u64(writer, sizeof(*header) + i * sizeof(uint64_t));
		put_u64(writer, sizeof(uint64_t));
	}
	write_tracing_data(writer, setup);
}

static void write_event_text(struct perfdata_writer *writer, enum perfdata_kind kind, uint64_t id,
			     const char *text)
{
	if (text && open_update(writer, kind, id, strlen(text) + 1))
		put_padded(writer, text, strlen(text) + 1);
}

/*
 * perf warns if there is no mapping of the kernel, but takes PERF_RECORD_KSYMBOL only for
 * addresses outside it. So the mapping is of one byte, where no code is.
 */
static void write_kernel_mapping(struct perfdata_writer *writer, uint64_t time)
{
	struct perfdata_record record = { PERF_RECORD_MMAP,
					  .stamp = { .pid = -1, .time = time, .id = 1 } };

	write_stamped(writer, &record, PERF_RECORD_MISC_KERNEL, "[kernel.kallsyms]_text",
		      FIELDS(record.stamp.pid, 1, 1, 1)); /* pid and tid, start, size, offset */
}

/*
 * perf must know of the compression before it meets any. A record tells it in a file too, because
 * the table of features is written only if the recorder lives to the end.
 */
static void begin_compression(struct perfdata_writer *writer,
			      struct perfdata_compressor *compressor)
{
	/* When perf comes to a record's padding, it counts what it has expanded twice. */
	static const struct perfdata_compression feature = {
		.type = 1,
		.level = PERFDATA_COMPRESSION_LEVEL,
		.buffer_size = 2 * PERFDATA_MAX_EXPANDED,
	};

	if (!open_record(writer, PERFDATA_RECORD_FEATURE, 0, 8 + PAD(sizeof(feature))))
		return;
	put_u64(writer, PERFDATA_FEATURE_COMPRESSED);
	writer->compression =
		(struct perfdata_section){ writer->written + writer->used, sizeof(feature) };
	put_padded(writer, &feature, sizeof(feature));
	perfdata_flush(writer);
	writer->compressor = compressor;
}

void perfdata_init(struct perfdata_writer *writer, int fd, void *buffer, size_t capacity)
{
	*writer = (struct perfdata_writer){ .fd = fd,
					    .buffer = buffer,
					    .capacity = capacity - PERFDATA_CHECKSUM_SIZE };
}

void perfdata_begin(struct perfdata_writer *writer, const struct perfdata_setup *setup)
{
	struct perfdata_start start = {
		.version = setup->compressor ? PERFDATA_VERSION_COMPRESSED : PERFDATA_VERSION,
		.page_size = getpagesize(),
		.time = setup->time,
		.wall_time = clock_time(CLOCK_REALTIME) - setup->age,
	};

	writer->in_header = true;
	if (setup->stream)
		begin_stream(writer, setup);
	else
		begin_file(writer, setup);
	writer->in_header = false;

	write_own(writer, &(struct perfdata_record){ PERFDATA_START, .text = setup->command,
						     .start = &start });
	for (unsigned int i = 0; i < setup->nr_events; i++) {
		write_event_text(writer, PERFDATA_EVENT_NAME, i + 1, setup->events[i].name);
		write_event_text(writer, PERFDATA_EVENT_FORMAT, i + 1, setup->events[i].format);
	}
	write_kernel_mapping(writer, setup->time);
	if (setup->compressor)
		begin_compression(writer, setup->compressor);
}

/* perf looks for the table of features right after the records, in the order of their bits. */
static void add_feature(struct perfdata_writer *writer, unsigned int bit,
			const struct perfdata_section *section)
{
	if (!section->size)
		return;
	write_out(writer, (const char *)section, sizeof(*section));
	writer->header.features[0] |= 1 << bit;
}

int perfdata_commit(struct perfdata_writer *writer, uint64_t time, bool finished)
{
	struct perfdata_progress progress = { .time = time, .finished = finished };
	struct perfdata_header *header = &writer->header;

	compress_buffer(writer);
	open_record(writer, PERFDATA_RECORD_FINISHED_ROUND, 0, 0);
	write_own(writer, &(struct perfdata_record){ PERFDATA_PROGRESS, .progress = &progress });
	if (!writer->error)
		write_with_checksum(writer);
	if (writer->error || !header->magic)
		return writer->error;

	header->data.size = writer->written - header->data.offset;
	if (finished) {
		add_feature(writer, PERFDATA_FEATURE_TRACING_DATA, &writer->tracing_data);
		add_feature(writer, PERFDATA_FEATURE_COMPRESSED, &writer->compression);
	}
	if (!writer->error && pwrite(writer->fd, header, sizeof(*header), 0) < 0)
		writer->error = errno;
	return writer->error;
}
