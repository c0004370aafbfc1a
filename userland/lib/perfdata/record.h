/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A recording's events and records, taken apart: what the writer takes and the reader gives. */
#ifndef PERFDATA_RECORD_H
#define PERFDATA_RECORD_H

#include "lib/basics.h"
#include "lib/perfdata/format.h"
#include "lib/unwind/plain/java.h"

struct perfdata_event {
	const char *name;
	const char *format; /* of a tracepoint, else NULL */
	uint32_t type;
	uint64_t config;
	uint64_t period; /* or the frequency */
	bool freq;
	uint64_t extra_fields; /* PERF_SAMPLE_ADDR, PERF_SAMPLE_RAW */
};

struct perfdata_sample {
	uint64_t extra_fields; /* as in its event */
	uint64_t period;
	uint64_t address;
	const void *raw;
	uint32_t raw_size;
	struct perfdata_trailer trailer;
	struct perfdata_object object; /* only of a wait. Its path is the record's text */
};

static inline bool perfdata_is_same_id(const struct perfdata_file_id *a,
				       const struct perfdata_file_id *b)
{
	return a->checksum == b->checksum && a->size == b->size &&
	       !memcmp(a->build_id, b->build_id, a->size);
}

/* The path of a mapping that has no file and no name. */
#define ANONYMOUS_PATH "//anon"

struct perfdata_mapping {
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	bool executable;
	const char *path;
	struct perfdata_file_id id;
};

struct perfdata_record {
	uint32_t type; /* PERF_RECORD_*, or enum perfdata_kind */
	uint64_t offset; /* if it was read from a file, its position: see records.h */
	struct perfdata_stamp stamp; /* as far as the record has one */
	const char *text; /* its name or message, or the bytes of a piece of a file */
	const uint64_t *callchain; /* of a sample or a waker */
	uint32_t nr;
	/* Only on the way to the writer: the last of those entries may still be a walk's frames. */
	const struct unwind_frame *frames;
	uint32_t nr_frames;
	union {
		struct perfdata_sample sample; /* also PERFDATA_OPEN_WAIT */
		struct perfdata_mapping mapping;
		bool exec;
		struct {
			uint32_t pid, tid;
		} parent; /* the stamp names the thread that comes or goes */
		uint64_t lost;
		struct {
			uint64_t start, size;
		} symbol;
		const void *fixed; /* any of those that follow */
		const struct perfdata_start *start;
		const struct perfdata_progress *progress;
		const struct perfdata_span *span;
		const struct perfdata_waker *waker;
		const struct perfdata_label *label;
		const struct perfdata_marker *marker;
		const struct perfdata_file *file;
		const struct perfdata_jit_file *jit_file;
		const struct perfdata_trigger *trigger;
	};
};

/* Gives all the entries of the callchain, in the notation of a recording. */
void perfdata_copy_callchain(uint64_t *to, const struct perfdata_record *record);

static inline uint32_t perfdata_java_label(uint32_t method)
{
	return PERFDATA_JAVA_LABEL | method >> 2;
}

/* The Java frames that are yet to be put among the native ones, innermost first. */
struct java_merge {
	const struct unwind_java_frame *next, *end;
	bool is_whole; /* the native stack is */
};

/* Gives the entries of those that run in the first of the native frames, and returns their number. */
uint32_t perfdata_copy_java(uint64_t *to, struct java_merge *java,
			    const struct unwind_frame *frames, uint32_t nr_frames);

/* How much of one of armstack's own records comes before its text or its callchain. */
static inline size_t perfdata_fixed_size(enum perfdata_kind kind)
{
	static const uint8_t sizes[] = {
		[0] = sizeof(struct perfdata_start),
		[PERFDATA_PROGRESS - PERFDATA_START] = sizeof(struct perfdata_progress),
		[PERFDATA_SPAN - PERFDATA_START] = sizeof(struct perfdata_span),
		[PERFDATA_WAKER - PERFDATA_START] = sizeof(struct perfdata_waker),
		[PERFDATA_LABEL - PERFDATA_START] = sizeof(struct perfdata_label),
		[PERFDATA_MARKER - PERFDATA_START] = sizeof(struct perfdata_marker),
		[PERFDATA_CHECKSUM - PERFDATA_START] = sizeof(struct perfdata_checksum),
		[PERFDATA_FILE_PATH - PERFDATA_START] = sizeof(struct perfdata_file),
		[PERFDATA_FILE_BYTES - PERFDATA_START] = sizeof(struct perfdata_file),
		[PERFDATA_JIT_FILE - PERFDATA_START] = sizeof(struct perfdata_jit_file),
		[PERFDATA_TRIGGER - PERFDATA_START] = sizeof(struct perfdata_trigger),
	};
	uint32_t index = kind - PERFDATA_START;

	return index < ARRAY_SIZE(sizes) ? sizes[index] : 0;
}

/* Adds whole words to a checksum that starts as 0. */
static inline uint32_t perfdata_sum(uint32_t sum, const void *bytes, size_t size)
{
	const uint32_t __attribute__((may_alias)) *word = bytes, *end = word + size / sizeof(*word);

#if defined(__arm__) && (!defined(__thumb__) || defined(__thumb2__))
	/* Compilers load a word at a time, which doubles the cost. */
	while (end - word >= 32)
		__asm__(".rept 8\n"
			"ldmia %1!, {r0-r3}\n"
			".irp word, r0, r1, r2, r3\n"
			"add %0, \\word, %0, ror #7\n"
			".endr\n"
			".endr"
			: "+r"(sum), "+r"(word)
			:
			: "r0", "r1", "r2", "r3", "memory");
#endif
	while (word != end)
		sum = (sum >> 7 | sum << 25) + *word++;
	return sum;
}

#endif
