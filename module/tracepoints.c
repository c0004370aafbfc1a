// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "prompt.h"
#include "tracepoints.h"

#define CREATE_TRACE_POINTS
#include "events.h"

/* The kernel holds one lock around all the calls that change this. */
static unsigned int listened;

static int listen(unsigned int event)
{
	char obstacle[OBSTACLE_SIZE];
	int error = armstack_paging_get(event);

	if (!error)
		listened |= event;
	else if (!armstack_paging_check(event, obstacle))
		pr_err("%s\n", obstacle);
	return error;
}

/* An old kernel goes on after a failure to listen. */
static void unlisten(unsigned int event)
{
	if (listened & event)
		armstack_paging_put(event);
	listened &= ~event;
}

TRACEPOINT_REG_TYPE armstack_cow_listen(void)
{
	return TRACEPOINT_REG_RESULT(listen(PAGING_COW));
}

TRACEPOINT_REG_TYPE armstack_page_fault_listen(void)
{
	return TRACEPOINT_REG_RESULT(listen(PAGING_FAULTS));
}

void armstack_cow_unlisten(void)
{
	unlisten(PAGING_COW);
}

void armstack_page_fault_unlisten(void)
{
	unlisten(PAGING_FAULTS);
}

static void prepare_user_stack(enum mm_lock lock)
{
	struct mm_struct *mm = current->mm;

	if (!mm || current->flags & (PF_KTHREAD | PF_EXITING))
		return;
	if (lock == MM_LOCKED) {
		armstack_expose_user_stack();
	} else if (lock == MM_UNLOCKED && mmap_read_trylock(mm)) {
		armstack_expose_user_stack();
		mmap_read_unlock(mm);
	}
}

void armstack_trace_paging(const struct paging *paging, enum mm_lock lock)
{
	if (!READ_ONCE(listened))
		return;
	prepare_user_stack(lock);
	if (paging->copied != SOURCE_NOTHING)
		trace_cow(paging->address, paging->copied != SOURCE_FILE, paging->remote);
	if (paging->timed)
		trace_page_fault(paging->address, paging->write, paging->outcome, paging->duration);
	/* A fault that the kernel only simulates never comes to the hook. */
	if (armstack_paging_by_probes)
		armstack_send_held_signals();
}
