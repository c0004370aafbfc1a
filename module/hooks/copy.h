/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a page fault copies its page. */
#ifndef ARMSTACK_HOOKS_COPY_H
#define ARMSTACK_HOOKS_COPY_H

#include "pages.h"

/* It lies on the faulting task's stack. */
struct copy_watch {
	struct list_head list;
	struct task_struct *task;
	struct mm_struct *mm;
	unsigned long page;
	enum page_source source; /* of the copy, or SOURCE_NOTHING */
	pte_t before;
	bool beaten; /* by another thread's copy of the same page */
};

/* Before the current task's write fault, and after it. */
void armstack_watch_for_copy(struct copy_watch *watch, unsigned long page);
enum page_source armstack_copy_of(struct copy_watch *watch);

#endif
