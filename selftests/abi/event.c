// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event.h"

struct perf_event_attr sampling(uint64_t config, uint64_t sample_type, uint32_t stack_size)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.sample_period = 1,
		.sample_type = sample_type,
		.disabled = 1,
		.sample_regs_user = sample_type & PERF_SAMPLE_REGS_USER ? ALL_REGS : 0,
		.sample_stack_user = stack_size,
	};
}

int refusal(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, -1, 0);

	return fd < 0 ? errno : close(fd);
}

struct event open_event(struct perf_event_attr attr, pid_t pid, int cpu, size_t pages)
{
	struct event event = { .attr = attr, .size = pages * getpagesize() };

	event.fd = syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
	CHECK(event.fd >= 0);
	event.control = mmap(NULL, event.size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
			     event.fd, 0);
	CHECK(event.control != MAP_FAILED);
	return event;
}

void close_event(struct event *event)
{
	munmap(event->control, event->size + getpagesize());
	close(event->fd);
}

void enable(const struct event *event)
{
	CHECK(!ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0));
}

void disable(const struct event *event)
{
	CHECK(!ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0));
}

struct cursor {
	const uint8_t *at, *end;
};

static const void *take(struct cursor *cursor, uint64_t size)
{
	CHECK(size <= (size_t)(cursor->end - cursor->at));
	cursor->at += size;
	return cursor->at - size;
}

static uint32_t take32(struct cursor *cursor)
{
	return *(const uint32_t *)take(cursor, sizeof(uint32_t));
}

/* Returns 0, and takes nothing, unless the field is present. */
static uint64_t take64(struct cursor *cursor, bool present)
{
	uint64_t value = 0;

	if (present)
		memcpy(&value, take(cursor, sizeof(value)), sizeof(value));
	return value;
}

static void parse_tid_and_time(uint64_t type, struct cursor *cursor, struct record *record)
{
	if (type & PERF_SAMPLE_TID) {
		record->pid = take32(cursor);
		record->tid = take32(cursor);
	}
	record->time = take64(cursor, type & PERF_SAMPLE_TIME);
}

static void pass_ids(uint64_t type, struct cursor *cursor)
{
	take64(cursor, type & PERF_SAMPLE_ID);
	take64(cursor, type & PERF_SAMPLE_STREAM_ID);
	take64(cursor, type & PERF_SAMPLE_CPU);
}

static void parse_sample(const struct perf_event_attr *attr, struct cursor *cursor,
			 struct record *sample)
{
	uint64_t type = attr->sample_type;

	sample->ip = take64(cursor, type & PERF_SAMPLE_IP);
	parse_tid_and_time(type, cursor, sample);
	sample->addr = take64(cursor, type & PERF_SAMPLE_ADDR);
	pass_ids(type, cursor);
	take64(cursor, type & PERF_SAMPLE_PERIOD);
	take64(cursor, type & PERF_SAMPLE_READ);
	sample->chain_length = take64(cursor, type & PERF_SAMPLE_CALLCHAIN);
	sample->chain = take(cursor, sample->chain_length * sizeof(uint64_t));
	if (type & PERF_SAMPLE_RAW)
		take(cursor, take32(cursor));

	sample->abi = take64(cursor, type & PERF_SAMPLE_REGS_USER);
	CHECK(sample->abi <= PERF_SAMPLE_REGS_ABI_32);
	for (int reg = 0; reg < NR_REGS; reg++)
		sample->regs[reg] =
			take64(cursor, sample->abi && attr->sample_regs_user >> reg & 1);

	sample->stack_size = take64(cursor, type & PERF_SAMPLE_STACK_USER);
	sample->stack = take(cursor, sample->stack_size);
	sample->dyn_size = take64(cursor, sample->stack_size);
	CHECK(sample->stack_size <= attr->sample_stack_user);
	CHECK(sample->dyn_size <= sample->stack_size);
}

static void parse(const struct perf_event_attr *attr, struct cursor *cursor, struct record *record)
{
	switch (record->header.type) {
	case PERF_RECORD_SAMPLE:
		parse_sample(attr, cursor, record);
		return;
	case PERF_RECORD_LOST:
		take64(cursor, true);
		record->lost = take64(cursor, true);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		take(cursor, 3 * sizeof(uint64_t));
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->other_pid = take32(cursor);
		record->other_tid = take32(cursor);
		break;
	default:
		CHECK_EQ(record->header.type, PERF_RECORD_SWITCH);
	}
	if (attr->sample_id_all) {
		parse_tid_and_time(attr->sample_type, cursor, record);
		pass_ids(attr->sample_type, cursor);
	}
}

static void copy_from_ring(const struct event *event, void *to, uint32_t position, size_t size)
{
	const uint8_t *data = (const uint8_t *)event->control + getpagesize();
	size_t offset = position % event->size;
	size_t first = size < event->size - offset ? size : event->size - offset;

	memcpy(to, data + offset, first);
	memcpy((uint8_t *)to + first, data, size - first);
}

bool next_record(struct event *event, struct record *record)
{
	static uint64_t bytes[LARGEST_RECORD / sizeof(uint64_t) + 1];
	/* A 32-bit kernel's positions wrap at 32 bits. */
	uint32_t head = *(volatile __u64 *)&event->control->data_head;
	uint32_t tail = event->control->data_tail;
	struct cursor cursor;

	if (head == tail)
		return false;
	__sync_synchronize();
	memset(record, 0, sizeof(*record));
	copy_from_ring(event, &record->header, tail, sizeof(record->header));
	CHECK(head - tail <= event->size && record->header.size <= head - tail);
	copy_from_ring(event, bytes, tail, record->header.size);
	__sync_synchronize();
	event->control->data_tail = (uint32_t)(tail + record->header.size);

	cursor.at = (const uint8_t *)bytes;
	cursor.end = cursor.at + record->header.size;
	take(&cursor, sizeof(record->header));
	parse(&event->attr, &cursor, record);
	CHECK_EQ(cursor.end - cursor.at, 0);
	return true;
}

bool next_sample(struct event *event, struct record *record)
{
	while (next_record(event, record)) {
		if (record->header.type == PERF_RECORD_SAMPLE)
			return true;
	}
	return false;
}

size_t frames(const struct record *sample, uint64_t context, const uint64_t **first)
{
	const uint64_t *end = sample->chain + sample->chain_length;
	const uint64_t *at = sample->chain;

	while (at < end && *at++ != context)
		;
	*first = at;
	while (at < end && *at < PERF_CONTEXT_MAX)
		at++;
	return at - *first;
}
