/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events cow and page_fault, for the tracepoints and for sessions. They come from kprobes where
 * those are safe, since only they see the faults that the kernel simulates, and else from hooks.
 */
#ifndef ARMSTACK_PAGING_H
#define ARMSTACK_PAGING_H

#include "compat/tasks.h"
#include "hooks/hook.h"
#include "pages.h"

/* The values are ABI. Macros, because an old kernel copies an enum's names into the format file. */
#define OUTCOME_MINOR 0
#define OUTCOME_MAJOR 1
#define OUTCOME_FAILED 2

#define PAGING_COW BIT(0)
#define PAGING_FAULTS BIT(1)

/* A fault that has ended. */
struct paging {
	unsigned long address;
	enum page_source copied; /* SOURCE_NOTHING if it is no cow event */
	bool remote;
	bool timed; /* it is a page_fault event */
	bool write;
	u8 outcome;
	u64 duration;
	const void *returned_from; /* as in struct sighting */
};

/* What the current task holds of its address space's lock. */
enum mm_lock {
	MM_UNLOCKED,
	MM_LOCKED,
	MM_UNKNOWN, /* it may hold the lock of a page table too */
};

extern unsigned int armstack_paging_wanted;
extern bool armstack_paging_by_probes;

static inline bool listening_to(unsigned int events)
{
	return READ_ONCE(armstack_paging_wanted) & events;
}

static inline bool hooks_give(unsigned int event)
{
	return listening_to(event) && !armstack_paging_by_probes;
}

/* Bits of the fault status register. To clean a cache line counts as a write there. */
static inline bool fsr_is_write(unsigned int fsr)
{
	return (fsr & (BIT(11) | BIT(13))) == BIT(11);
}

int armstack_paging_init(void);
void armstack_paging_exit(void);

/* Each is for one event, as those of hook.h are for one hook. */
bool armstack_paging_check(unsigned int event, char obstacle[OBSTACLE_SIZE]);
int armstack_paging_get(unsigned int event);
void armstack_paging_put(unsigned int event);

void armstack_report_paging(const struct paging *paging, enum mm_lock lock);

#endif
