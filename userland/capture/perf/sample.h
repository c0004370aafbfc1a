/* SPDX-License-Identifier: GPL-2.0 */
/* What the helper asks of the kernel, and how it reads the answers. See perf_event_open(2). */
#ifndef CAPTURE_PERF_SAMPLE_H
#define CAPTURE_PERF_SAMPLE_H

#include "lib/events/record.h"

struct perf_event_attr sample_attr(uint32_t type, uint64_t config, uint64_t period);
void ask_user_regs(struct perf_event_attr *attr);
void ask_user_stack(struct perf_event_attr *attr, uint32_t size);

/* Of any record. The id is the kernel's. */
struct perfdata_stamp read_stamp(const struct perf_event_header *header);

/* False if the record is shorter than its fields. The sample points into the record. */
bool read_sample(const struct perf_event_header *header, uint64_t sample_type,
		 struct sample *sample);

/* Fills in all but the stamp and the watch. Any sample is a RECORD_SAMPLE. */
void read_record(const struct perf_event_header *header, const struct perf_event_attr *attr,
		 struct record *record);

#endif
