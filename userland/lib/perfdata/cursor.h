/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a record's fields in turn, whether it comes from a file or from the kernel. */
#ifndef PERFDATA_CURSOR_H
#define PERFDATA_CURSOR_H

#include "lib/perfdata/record.h"

/* Reading past the end sets overrun, and gives zeros. */
struct cursor {
	const char *at;
	size_t left;
	bool overrun;
};

static inline struct cursor cursor_of(const struct perf_event_header *header)
{
	return (struct cursor){ (const char *)(header + 1), header->size - sizeof(*header), false };
}

static inline const void *take(struct cursor *cursor, size_t size)
{
	static const uint64_t zeros[16]; /* as large as any fixed part of a record */
	const void *bytes = cursor->at;

	if (size > cursor->left) {
		cursor->overrun = true;
		return zeros;
	}
	cursor->at += size;
	cursor->left -= size;
	return bytes;
}

static inline uint64_t take_u64(struct cursor *cursor)
{
	return *(const record_u64 *)take(cursor, sizeof(uint64_t));
}

static inline uint32_t take_u32(struct cursor *cursor)
{
	return *(const uint32_t *)take(cursor, sizeof(uint32_t));
}

static inline const char *take_string(struct cursor *cursor)
{
	return take(cursor, strnlen(cursor->at, cursor->left) + 1);
}

static inline const void *take_callchain(struct cursor *cursor, uint64_t nr)
{
	return take(cursor, nr <= UINT16_MAX ? nr * sizeof(uint64_t) : SIZE_MAX);
}

#endif
