/* SPDX-License-Identifier: GPL-2.0 */
/* Which tracepoints someone listens to. */
#ifndef ARMSTACK_LISTENERS_H
#define ARMSTACK_LISTENERS_H

#include "compat.h"

#define EVENT_COW BIT(0)
#define EVENT_PAGE_FAULT BIT(1)

extern unsigned int armstack_listened;

static inline bool listening_to(unsigned int event)
{
	return READ_ONCE(armstack_listened) & event;
}

/* The kernel calls these for a tracepoint's first listener, and after its last. */
TRACEPOINT_REG_TYPE armstack_cow_listen(void);
TRACEPOINT_REG_TYPE armstack_page_fault_listen(void);
void armstack_cow_unlisten(void);
void armstack_page_fault_unlisten(void);

#endif
