/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints, wherever the kernel has tracing. */
#ifndef ARMSTACK_TRACEPOINTS_H
#define ARMSTACK_TRACEPOINTS_H

#include "paging.h"

#ifdef CONFIG_EVENT_TRACING

#include "compat/tracing.h"

void armstack_trace_paging(const struct paging *paging, enum mm_lock lock);

/* The kernel calls these for a tracepoint's first listener, and after its last. */
TRACEPOINT_REG_TYPE armstack_cow_listen(void);
TRACEPOINT_REG_TYPE armstack_page_fault_listen(void);
void armstack_cow_unlisten(void);
void armstack_page_fault_unlisten(void);

#else

static inline void armstack_trace_paging(const struct paging *paging, enum mm_lock lock)
{
}

#endif
#endif
