/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM armstack

#if !defined(ARMSTACK_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define ARMSTACK_EVENTS_H

#include <linux/tracepoint.h>

#include "tracepoints.h"

/* clang-format off */
TRACE_EVENT_FN(cow,
	TP_PROTO(unsigned long address, bool anon, bool remote),
	TP_ARGS(address, anon, remote),
	TP_STRUCT__entry(
		__field(unsigned long, address)
		__field(u8, anon)
		__field(u8, remote)
	),
	TP_fast_assign(
		__entry->address = address;
		__entry->anon = anon;
		__entry->remote = remote;
	),
	TP_printk("address=0x%lx anon=%u remote=%u",
		  __entry->address, __entry->anon, __entry->remote),
	armstack_cow_listen, armstack_cow_unlisten
);

TRACE_EVENT_FN(page_fault,
	TP_PROTO(unsigned long address, bool write, u8 outcome, u64 duration),
	TP_ARGS(address, write, outcome, duration),
	TP_STRUCT__entry(
		__field(u64, duration)
		__field(unsigned long, address)
		__field(u8, write)
		__field(u8, outcome)
	),
	TP_fast_assign(
		__entry->duration = duration;
		__entry->address = address;
		__entry->write = write;
		__entry->outcome = outcome;
	),
	TP_printk("address=0x%lx write=%u outcome=%s duration=%llu",
		  __entry->address, __entry->write,
		  __print_symbolic(__entry->outcome,
				   { OUTCOME_MINOR, "minor" },
				   { OUTCOME_MAJOR, "major" },
				   { OUTCOME_FAILED, "failed" }),
		  __entry->duration),
	armstack_page_fault_listen, armstack_page_fault_unlisten
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE events
#include <trace/define_trace.h>
