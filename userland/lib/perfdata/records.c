// SPDX-License-Identifier: GPL-2.0
#include "lib/heap/heap.h"
#include "lib/perfdata/compress.h"
#include "lib/perfdata/records.h"

static bool fits(const struct perf_event_header *header, uint64_t room)
{
	return header->size && header->size % 8 == 0 && header->size <= room;
}

const struct perf_event_header *record_at_offset(struct input *input, uint64_t offset)
{
	const struct perf_event_header *header;

	if (offset % 8 || offset > input->size - sizeof(*header))
		return NULL;
	header = input_bytes(input, offset, sizeof(*header));
	return fits(header, input->size - offset) ? input_bytes(input, offset, header->size) : NULL;
}

/* The records of the pack with that index, or NULL. */
static const char *expand(struct packs *packs, size_t index, const struct perf_event_header *header,
			  size_t size)
{
	struct expanded *slot = &packs->expanded[index % NR_EXPANDED];

	slot->bytes = xrealloc(slot->bytes, size);
	slot->number = header && perfdata_expand(header, slot->bytes, size) ? index + 1 : 0;
	return slot->number ? slot->bytes : NULL;
}

size_t packs_add(struct packs *packs, const struct perf_event_header *header, uint64_t offset,
		 uint64_t position)
{
	size_t size = perfdata_expanded_size(header);
	const char *bytes = expand(packs, packs->count, header, size);
	const struct perf_event_header *inner;

	if (!bytes)
		return 0;
	for (size_t at = 0; at < size; at += inner->size) {
		inner = (const void *)(bytes + at);
		if (!fits(inner, size - at))
			return 0;
	}
	*APPEND(packs->all, packs->count) = (struct pack){ offset, position, header->size, size };
	return size;
}

const struct perf_event_header *record_at_position(struct input *input, struct packs *packs,
						   uint64_t position)
{
	size_t number = COUNT_WHILE(i, packs->count, packs->all[i].position <= position);
	const struct expanded *slot = &packs->expanded[(number - 1) % NR_EXPANDED];
	const struct perf_event_header *header;
	const struct pack *pack;
	uint64_t within;

	if (!number)
		return record_at_offset(input, position);
	pack = &packs->all[number - 1];
	within = position - pack->position;
	if (within >= pack->expanded_size)
		return record_at_offset(input,
					pack->offset + pack->size + within - pack->expanded_size);
	if (slot->number != number &&
	    !expand(packs, number - 1, record_at_offset(input, pack->offset), pack->expanded_size))
		return NULL;
	header = (const void *)(slot->bytes + within);
	return fits(header, pack->expanded_size - within) ? header : NULL;
}
