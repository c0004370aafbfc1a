// SPDX-License-Identifier: GPL-2.0
#include <zstd.h>

#include "lib/heap/heap.h"
#include "lib/perfdata/compress.h"

#define SKIPPABLE_HEADER_SIZE 8
#define MOST_PADDING (SKIPPABLE_HEADER_SIZE + 7)

struct compressor {
	struct perfdata_compressor calls;
	ZSTD_CCtx *context;
	char frame[PERFDATA_MAX_RECORD - sizeof(struct perf_event_header) - MOST_PADDING];
};

/* perf hands the whole payload to zstd, so the padding is a frame that zstd skips (RFC 8878). */
static size_t pad(char *bytes, size_t size)
{
	uint32_t skippable[4] = { ZSTD_MAGIC_SKIPPABLE_START, -size % 8 };
	size_t length = skippable[1] ? SKIPPABLE_HEADER_SIZE + skippable[1] : 0;

	memcpy(bytes + size, skippable, length);
	return size + length;
}

/* If zstd fails, for lack of memory or of room in a record, the records stay as they are. */
static size_t compress(struct perfdata_compressor *calls, char *records, size_t size, size_t limit)
{
	struct compressor *compressor = (struct compressor *)calls;
	struct perf_event_header header = { .type = PERFDATA_RECORD_COMPRESSED };
	size_t length =
		ZSTD_compressCCtx(compressor->context, compressor->frame, sizeof(compressor->frame),
				  records, size, PERFDATA_COMPRESSION_LEVEL);

	if (ZSTD_isError(length) || sizeof(header) + length + MOST_PADDING > limit)
		return size;
	memcpy(records + sizeof(header), compressor->frame, length);
	header.size = pad(records, sizeof(header) + length);
	memcpy(records, &header, sizeof(header));
	return header.size;
}

struct perfdata_compressor *perfdata_compressor_new(void)
{
	struct compressor *compressor = xmalloc(sizeof(*compressor));

	compressor->calls.compress = compress;
	compressor->context = ZSTD_createCCtx();
	if (!compressor->context)
		errx(1, "cannot compress: out of memory");
	return &compressor->calls;
}

size_t perfdata_expanded_size(const struct perf_event_header *header)
{
	size_t length = header->size - sizeof(*header);
	unsigned long long size;

	/* The device's build has no code for the older formats, which have other numbers. */
	if (!length || *(const uint32_t *)(header + 1) != ZSTD_MAGICNUMBER)
		return 0;
	size = ZSTD_getFrameContentSize(header + 1, length);
	return size <= PERFDATA_MAX_EXPANDED && size % 8 == 0 ? size : 0;
}

bool perfdata_expand(const struct perf_event_header *header, void *records, size_t size)
{
	static ZSTD_DCtx *context;
	size_t length;

	if (!size || perfdata_expanded_size(header) != size)
		return false;
	context = context ?: ZSTD_createDCtx();
	if (!context)
		errx(1, "cannot decompress: out of memory");
	length = ZSTD_findFrameCompressedSize(header + 1, header->size - sizeof(*header));
	return !ZSTD_isError(length) &&
	       ZSTD_decompressDCtx(context, records, size, header + 1, length) == size;
}
