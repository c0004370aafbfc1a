/* SPDX-License-Identifier: GPL-2.0 */
/* The faults under way. A probe handler cannot wait for memory, so they come from a fixed pool. */
#ifndef ARMSTACK_FAULT_POOL_H
#define ARMSTACK_FAULT_POOL_H

#include <linux/list.h>
#include <linux/ktime.h>

#include "pages.h"

enum fault_state {
	FAULT_HANDLING, /* in handle_mm_fault() */
	FAULT_REFUSED, /* never got there, and its signal is being sent */
	FAULT_RETRYING, /* parked: handle_mm_fault() asked to be called again */
	FAULT_REPORTED, /* parked: it failed, and the signal that may follow is no new fault */
};

struct fault {
	struct hlist_node by_task;
	struct list_head spare; /* while free or parked */
	pid_t pid;

	enum fault_state state;
	unsigned long address;
	struct vm_area_struct *vma; /* compared, never followed */
	enum page_source source;
	ktime_t start;
	int signal; /* the one that may follow */
	bool timed; /* it is to be a page_fault event */
	bool write;
	bool major;
	bool remote;
	bool copied;
};

int armstack_pool_create(void);
/* Waits until no task has the return hook on its stack. No probe may be armed. */
void armstack_pool_destroy(void);

/* The rest are for callers with interrupts off, as they are in a probe's handler. */

/*
 * An entry for the current task: the one it parked, with *parked set, or else a new one. If there
 * is none, returns NULL and counts the fault as missed, unless it has been counted before.
 */
struct fault *armstack_pool_get(bool *parked, bool counted);
/* The innermost entry that the current task holds, or NULL. */
struct fault *armstack_pool_current(void);
void armstack_pool_put(struct fault *fault);
/* Like armstack_pool_put(), but the task gets the entry back unless the pool runs out first. */
void armstack_pool_park(struct fault *fault);

#endif
