/* SPDX-License-Identifier: GPL-2.0 */
/* What the module does with page tables. The caller holds the address space's lock. */
#ifndef ARMSTACK_PAGES_H
#define ARMSTACK_PAGES_H

#include "compat/memory.h"

/* What a new anonymous page at some address would be filled from. */
enum page_source {
	SOURCE_NOTHING, /* zeroes, or the mapping is shared */
	SOURCE_ANON,
	SOURCE_SWAP,
	SOURCE_FILE,
};

void armstack_pages_init(void);

enum page_source armstack_page_source(struct vm_area_struct *vma, unsigned long address);

/* Makes the current task's stack readable for a sample. */
void armstack_expose_user_stack(void);

#endif
