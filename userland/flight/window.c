// SPDX-License-Identifier: GPL-2.0
/*
 * Samples go into a queue of blocks, and leave it a block at a time without being looked at again.
 * The few records that change what later ones mean go into a queue of their own, and from that into
 * the past.
 */
#include "flight/window.h"

#include "flight/past.h"
#include "lib/perfdata/reader.h"

#define BLOCK_SIZE (PERFDATA_MAX_RECORD + PERFDATA_CHECKSUM_SIZE)
/* The changes and the past's lasting records may each take this part of the memory. */
#define SHARE 4

/* A block, or a single change. */
struct piece {
	struct piece *next;
	uint64_t time; /* no record in it is later */
	size_t size;
	uint64_t bytes[];
};

struct queue {
	struct piece *first, *last;
	uint64_t size;
};

struct window {
	struct perfdata_writer writer; /* into the open block */
	struct piece *open, *spare;
	struct queue blocks, changes;
	struct past past;
	uint64_t start, now, most_bytes, nr_closed;
};

static void push(struct queue *queue, struct piece *piece)
{
	piece->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = piece;
	queue->last = piece;
	queue->size += piece->size;
}

static struct piece *pop(struct window *window, struct queue *queue)
{
	struct piece *piece = queue->first;

	queue->first = piece->next;
	queue->size -= piece->size;
	window->start = max_u64(window->start, piece->time);
	return piece;
}

static void drop_block(struct window *window)
{
	free(window->spare);
	window->spare = pop(window, &window->blocks);
}

static void drop_change(struct window *window)
{
	struct piece *change = pop(window, &window->changes);

	past_apply(&window->past, (const void *)change->bytes);
	free(change);
}

uint64_t window_size(const struct window *window)
{
	return window->blocks.size + window->changes.size + window->past.lasting_size +
	       window->writer.used;
}

static void open_block(struct window *window)
{
	window->open = window->spare ?: xmalloc(sizeof(*window->open) + BLOCK_SIZE);
	window->spare = NULL;
	window->writer.buffer = (char *)window->open->bytes;
	window->writer.used = 0;
}

static void close_block(struct perfdata_writer *writer)
{
	struct window *window = (struct window *)writer;

	window->open->time = window->now;
	window->open->size = writer->used;
	push(&window->blocks, window->open);
	window->nr_closed++;
	writer->used = 0;
	while (window->blocks.first && window_size(window) + 2 * BLOCK_SIZE > window->most_bytes)
		drop_block(window);
	open_block(window);
}

struct window *window_new(uint64_t start, uint64_t most_bytes)
{
	struct window *window = xmalloc(sizeof(*window));

	*window = (struct window){ .past = past_new(most_bytes / SHARE),
				   .start = start,
				   .now = start,
				   .most_bytes = most_bytes };
	perfdata_init(&window->writer, -1, NULL, BLOCK_SIZE);
	window->writer.spill = close_block;
	open_block(window);
	return window;
}

/* The open block serves to encode it. */
static const struct perf_event_header *encode(struct window *window,
					      const struct perfdata_record *record)
{
	struct perfdata_writer *writer = &window->writer;
	uint64_t nr_closed = window->nr_closed;
	size_t before = writer->used;

	perfdata_write(writer, record);
	writer->used = window->nr_closed == nr_closed ? before : 0;
	return (const void *)(writer->buffer + writer->used);
}

static void add_change(struct window *window, const struct perf_event_header *header)
{
	struct piece *change = xmalloc(sizeof(*change) + header->size);

	change->time = window->now;
	change->size = sizeof(*change) + header->size;
	memcpy(change->bytes, header, header->size);
	push(&window->changes, change);
	while (window->changes.size > window->most_bytes / SHARE)
		drop_change(window);
}

void window_add(struct window *window, const struct perfdata_record *record)
{
	window->now = max_u64(window->now, record->stamp.time);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_LOST:
	case PERFDATA_SPAN:
	case PERFDATA_WAKER:
		perfdata_write(&window->writer, record);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		add_change(window, encode(window, record));
		break;
	case PERFDATA_OPEN_WAIT:
		break;
	default:
		past_keep(&window->past, record, encode(window, record), window->now);
	}
}

void window_advance(struct window *window, uint64_t from, uint64_t now)
{
	window->now = max_u64(window->now, now);
	while (window->blocks.first && window->blocks.first->time < from)
		drop_block(window);
	while (window->changes.first && window->changes.first->time < from)
		drop_change(window);
	past_sweep(&window->past, from);
}

uint64_t window_start(const struct window *window)
{
	return window->start;
}

static void write_block(const struct piece *block, size_t size, uint64_t from,
			const struct perfdata_reader *reader, struct perfdata_writer *writer)
{
	const struct perf_event_header *header;
	struct perfdata_record record;

	for (size_t at = 0; at < size; at += header->size) {
		header = (const void *)((const char *)block->bytes + at);
		if (perfdata_decode(reader, header, 0, &record) && record.stamp.time >= from)
			window_write_record(writer, &record, from);
	}
}

void window_write_record(struct perfdata_writer *writer, const struct perfdata_record *record,
			 uint64_t from)
{
	struct perfdata_record clipped = *record;
	struct perfdata_sample *wait = &clipped.sample;

	if (record->type == PERF_RECORD_SAMPLE && wait->trailer.wait &&
	    record->stamp.time - from < wait->period) {
		wait->period = record->stamp.time - from;
		wait->trailer.runnable = min_u64(wait->trailer.runnable, wait->period);
		wait->trailer.flags |= PERFDATA_BEGAN_EARLIER;
	}
	perfdata_write(writer, &clipped);
}

/* A change from before the start is written at the start: the window may still be needed from earlier. */
static void write_change(const struct piece *change, uint64_t from, struct perfdata_writer *writer)
{
	struct perfdata_record record;

	perfdata_decode(NULL, (const void *)change->bytes, 0, &record);
	record.stamp.time = max_u64(record.stamp.time, from);
	perfdata_write(writer, &record);
}

void window_write(struct window *window, uint64_t from, const struct perfdata_setup *setup,
		  struct perfdata_writer *writer)
{
	struct perfdata_reader reader = { .events = (struct perfdata_event *)setup->events,
					  .nr_events = setup->nr_events };

	past_write(&window->past, writer, from);
	for (const struct piece *change = window->changes.first; change; change = change->next)
		write_change(change, from, writer);
	for (const struct piece *block = window->blocks.first; block; block = block->next)
		write_block(block, block->size, from, &reader, writer);
	write_block(window->open, window->writer.used, from, &reader, writer);
}
