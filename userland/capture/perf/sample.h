/* SPDX-License-Identifier: GPL-2.0 */
/* What the helper asks of the kernel in a sample, and how it reads one. See perf_event_open(2). */
#ifndef CAPTURE_PERF_SAMPLE_H
#define CAPTURE_PERF_SAMPLE_H

#include "lib/perfdata/format.h"
#include "lib/unwind/unwind.h"

/*
 * Every event has the same leading fields, because 3.0 has no PERF_SAMPLE_IDENTIFIER and the id
 * must be found before the event is known. These offsets follow from them.
 */
#define SAMPLE_TIME_OFFSET 24
#define STAMP_TIME_FROM_END 24

/* Records are only word-aligned, which ARMv5's LDRD would not accept. */
typedef uint64_t __attribute__((aligned(4))) record_u64;

struct sample {
	uint64_t ip;
	uint64_t address;
	uint64_t period; /* 0 unless asked for */
	const record_u64 *callchain;
	uint32_t nr;
	const void *raw;
	uint32_t raw_size;
	struct unwind_regs regs; /* none is known in a kernel thread */
	struct unwind_range stack;
};

struct perf_event_attr sample_attr(uint32_t type, uint64_t config, uint64_t period);
void ask_user_regs(struct perf_event_attr *attr);
void ask_user_stack(struct perf_event_attr *attr, uint32_t size);

/* Of any record. The id is the kernel's. */
struct perfdata_stamp read_stamp(const struct perf_event_header *record);

/* False if the record is shorter than its fields. The sample points into the record. */
bool read_sample(const struct perf_event_header *record, uint64_t sample_type,
		 struct sample *sample);

/* The frames of one PERF_CONTEXT_ in the callchain. */
uint32_t sample_frames(const struct sample *sample, uint64_t context, const record_u64 **frames);

#endif
