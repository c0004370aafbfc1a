/* SPDX-License-Identifier: GPL-2.0 */
/* Samples from a kernel that cannot dump the user stack, and can only follow frame pointers. */
#ifndef CAPTURE_PERF_CHAIN_H
#define CAPTURE_PERF_CHAIN_H

#include "lib/events/record.h"

/* Whether the kernel can follow them for such an event with no harm to the device. */
bool user_chain_is_safe(const struct perf_event_attr *attr);

/*
 * Makes the callchain the same on every kernel: its user part begins with the PC, and is empty if
 * that is not known. A kernel thread has no such part. It lasts until the next call.
 */
void complete_chain(struct sample *sample, const struct perf_event_header *header,
		    const struct perf_event_attr *attr, bool has_pc);

#endif
