// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/perfdata/writer.h"

#define PAD(size) (((size) + 7) & ~(size_t)7)

/* The oldest layout that has every field in use, so that old tools accept it. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER3

#define STREAM_HEADER_SIZE offsetof(struct perfdata_header, attr_size)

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

int perfdata_flush(struct perfdata_writer *writer)
{
	write_out(writer, writer->buffer, writer->used);
	writer->used = 0;
	return writer->error;
}

/* Makes room for size bytes, so that a record is never split between two writes. */
static bool reserve(struct perfdata_writer *writer, size_t size)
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

static inline void put_pair(struct perfdata_writer *writer, uint32_t first, uint32_t second)
{
	put_u64(writer, (uint64_t)second << 32 | first);
}

static void put_padded(struct perfdata_writer *writer, const void *bytes, size_t size)
{
	if (size)
		put(writer, bytes, size);
	while (writer->used % 8)
		writer->buffer[writer->used++] = 0;
}

static bool open_record(struct perfdata_writer *writer, uint32_t type, uint16_t misc,
			size_t payload)
{
	size_t size = sizeof(struct perf_event_header) + payload;

	if (!reserve(writer, size))
		return false;
	put_pair(writer, type, size << 16 | misc);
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

void perfdata_write_own(struct perfdata_writer *writer, enum perfdata_kind kind, const void *fixed,
			size_t fixed_size, const void *tail, size_t tail_size)
{
	if (!open_update(writer, kind, 1, fixed_size + tail_size))
		return;
	put(writer, fixed, fixed_size);
	put_padded(writer, tail, tail_size);
}

/* The shape of every kernel record but the sample: fields, perhaps a string, and the stamp. */
static void write_stamped(struct perfdata_writer *writer, const struct perfdata_stamp *stamp,
			  uint32_t type, uint16_t misc, const void *fields, size_t size,
			  const char *string)
{
	size_t length = string ? strlen(string) + 1 : 0;

	if (!open_record(writer, type, misc, size + PAD(length) + sizeof(*stamp)))
		return;
	put(writer, fields, size);
	put_padded(writer, string, length);
	put(writer, stamp, sizeof(*stamp));
}

void perfdata_write_mapping(struct perfdata_writer *writer, const struct perfdata_stamp *stamp,
			    const struct perfdata_mapping *mapping)
{
	uint16_t misc = PERF_RECORD_MISC_USER;
	struct {
		uint32_t pid, tid;
		uint64_t start, size, offset;
		union {
			struct {
				uint64_t device, ino, generation;
			} file;
			struct {
				uint8_t size, reserved[3], bytes[20];
			} build_id;
		};
		uint32_t prot, flags;
	} fields = {
		.pid = stamp->pid,
		.tid = stamp->tid,
		.start = mapping->start,
		.size = mapping->size,
		.offset = mapping->offset,
		.prot = PROT_READ | (mapping->executable ? PROT_EXEC : PROT_WRITE),
		.flags = MAP_PRIVATE,
	};

	if (!mapping->executable)
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	if (mapping->id.size) {
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		fields.build_id.size = mapping->id.size;
		memcpy(fields.build_id.bytes, mapping->id.build_id, mapping->id.size);
	} else if (mapping->id.checksum) {
		fields.file.ino = mapping->id.checksum;
		fields.file.generation = PERFDATA_INO_IS_CHECKSUM;
	}
	write_stamped(writer, stamp, PERF_RECORD_MMAP2, misc, &fields, sizeof(fields),
		      mapping->path);
}

void perfdata_write_comm(struct perfdata_writer *writer, const struct perfdata_stamp *stamp,
			 const char *comm, bool exec)
{
	uint32_t fields[] = { stamp->pid, stamp->tid };

	write_stamped(writer, stamp, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0,
		      fields, sizeof(fields), comm);
}

void perfdata_write_task(struct perfdata_writer *writer, const struct perfdata_stamp *stamp,
			 uint32_t type, uint32_t parent_pid, uint32_t parent_tid)
{
	struct {
		uint32_t pid, ppid, tid, ptid;
		uint64_t time;
	} fields = { stamp->pid, parent_pid, stamp->tid, parent_tid, stamp->time };

	write_stamped(writer, stamp, type, 0, &fields, sizeof(fields), NULL);
}

void perfdata_write_lost(struct perfdata_writer *writer, const struct perfdata_stamp *stamp,
			 uint64_t count)
{
	uint64_t fields[] = { stamp->id, count };

	write_stamped(writer, stamp, PERF_RECORD_LOST, 0, fields, sizeof(fields), NULL);
}

void perfdata_write_kernel_symbol(struct perfdata_writer *writer,
				  const struct perfdata_stamp *stamp, uint64_t start, uint32_t size,
				  const char *name)
{
	struct {
		uint64_t start;
		uint32_t size;
		uint16_t type, flags;
	} fields = { start, size, PERF_RECORD_KSYMBOL_TYPE_UNKNOWN, 0 };

	write_stamped(writer, stamp, PERF_RECORD_KSYMBOL, PERF_RECORD_MISC_KERNEL, &fields,
		      sizeof(fields), name);
}

static size_t trailer_size(const struct perfdata_sample *sample)
{
	return sample->trailer.wait ? sizeof(sample->trailer) :
				      offsetof(struct perfdata_trailer, runnable);
}

static size_t sample_payload(const struct perfdata_sample *sample)
{
	size_t size = (7 + sample->nr) * sizeof(uint64_t) + trailer_size(sample);

	if (sample->extra_fields & PERF_SAMPLE_ADDR)
		size += sizeof(uint64_t);
	if (sample->extra_fields & PERF_SAMPLE_RAW)
		size += PAD(sizeof(uint32_t) + sample->raw_size);
	return size;
}

void perfdata_write_sample(struct perfdata_writer *writer, const struct perfdata_sample *sample)
{
	bool kernel = sample->nr && sample->callchain[0] == (uint64_t)PERF_CONTEXT_KERNEL;

	if (!open_record(writer, PERF_RECORD_SAMPLE,
			 kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
			 sample_payload(sample)))
		return;
	put_u64(writer, sample->stamp.id);
	put_u64(writer, sample->nr > 1 ? sample->callchain[1] : 0);
	put_pair(writer, sample->stamp.pid, sample->stamp.tid);
	put_u64(writer, sample->stamp.time);
	if (sample->extra_fields & PERF_SAMPLE_ADDR)
		put_u64(writer, sample->address);
	put_u64(writer, sample->stamp.cpu);
	put_u64(writer, sample->period);
	put_u64(writer, sample->nr);
	put_padded(writer, sample->callchain, sample->nr * sizeof(uint64_t));
	if (sample->extra_fields & PERF_SAMPLE_RAW) {
		uint32_t size = PAD(sizeof(size) + sample->raw_size) - sizeof(size);

		put(writer, &size, sizeof(size));
		put_padded(writer, sample->raw, sample->raw_size);
	}
	put(writer, &sample->trailer, trailer_size(sample));
}

void perfdata_write_open_wait(struct perfdata_writer *writer, const struct perfdata_sample *sample)
{
	if (open_update(writer, PERFDATA_OPEN_WAIT, sample->stamp.id,
			sizeof(struct perf_event_header) + sample_payload(sample)))
		perfdata_write_sample(writer, sample);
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

static void begin_stream(struct perfdata_writer *writer, const struct perfdata_setup *setup)
{
	if (!reserve(writer, STREAM_HEADER_SIZE))
		return;
	put_u64(writer, PERFDATA_MAGIC);
	put_u64(writer, STREAM_HEADER_SIZE);
	for (unsigned int i = 0; i < setup->nr_events; i++) {
		if (!open_record(writer, PERFDATA_RECORD_ATTR, 0, ATTR_SIZE + sizeof(uint64_t)))
			return;
		put_attr(writer, &setup->events[i]);
		put_u64(writer, i + 1);
	}
	/* The data follows this record, whose own size does not count it. */
	if (setup->tracing_data && open_record(writer, PERFDATA_RECORD_TRACING_DATA, 0, 8)) {
		put_pair(writer, setup->tracing_data_size, 0);
		perfdata_flush(writer);
		write_out(writer, setup->tracing_data, setup->tracing_data_size);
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
	put(writer, header, sizeof(*header));
	for (unsigned int i = 0; i < setup->nr_events; i++)
		put_u64(writer, i + 1);
	for (unsigned int i = 0; i < setup->nr_events; i++) {
		put_attr(writer, &setup->events[i]);
		put_u64(writer, sizeof(*header) + i * sizeof(uint64_t));
		put_u64(writer, sizeof(uint64_t));
	}
	perfdata_flush(writer);
	write_out(writer, setup->tracing_data, setup->tracing_data_size);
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
	struct perfdata_stamp stamp = { .pid = -1, .time = time, .id = 1 };
	uint64_t fields[] = { stamp.pid, 1, 1, 1 }; /* pid and tid, start, size, offset */

	write_stamped(writer, &stamp, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, fields,
		      sizeof(fields), "[kernel.kallsyms]_text");
}

void perfdata_init(struct perfdata_writer *writer, int fd, void *buffer, size_t capacity)
{
	*writer = (struct perfdata_writer){ .fd = fd, .buffer = buffer, .capacity = capacity };
}

void perfdata_begin(struct perfdata_writer *writer, const struct perfdata_setup *setup)
{
	struct perfdata_start start = {
		.version = PERFDATA_VERSION,
		.page_size = setup->page_size,
		.time = setup->time,
		.wall_time = setup->wall_time,
	};

	if (setup->stream)
		begin_stream(writer, setup);
	else
		begin_file(writer, setup);

	perfdata_write_own(writer, PERFDATA_START, &start, sizeof(start), setup->command,
			   strlen(setup->command) + 1);
	for (unsigned int i = 0; i < setup->nr_events; i++) {
		write_event_text(writer, PERFDATA_EVENT_NAME, i + 1, setup->events[i].name);
		write_event_text(writer, PERFDATA_EVENT_FORMAT, i + 1, setup->events[i].format);
	}
	write_kernel_mapping(writer, setup->time);
}

int perfdata_commit(struct perfdata_writer *writer, uint64_t time, bool finished)
{
	struct perfdata_progress progress = { .time = time, .finished = finished };
	struct perfdata_header *header = &writer->header;

	open_record(writer, PERFDATA_RECORD_FINISHED_ROUND, 0, 0);
	perfdata_write_own(writer, PERFDATA_PROGRESS, &progress, sizeof(progress), NULL, 0);
	if (perfdata_flush(writer) || !header->magic)
		return writer->error;

	header->data.size = writer->written - header->data.offset;
	if (finished && writer->tracing_data.size) {
		/* perf looks for the table of features right after the records. */
		write_out(writer, (const char *)&writer->tracing_data,
			  sizeof(writer->tracing_data));
		header->features[0] = 1 << PERFDATA_FEATURE_TRACING_DATA;
	}
	if (!writer->error && pwrite(writer->fd, header, sizeof(*header), 0) < 0)
		writer->error = errno;
	return writer->error;
}
