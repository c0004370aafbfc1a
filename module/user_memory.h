/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads any process's memory, with no lock and no abort. The caller keeps the address space alive.
 */
#ifndef ARMSTACK_USER_MEMORY_H
#define ARMSTACK_USER_MEMORY_H

#include "compat/memory.h"

/* The entry as it was a moment ago. It is none if there is no table. */
pte_t armstack_peek_pte(struct mm_struct *mm, unsigned long address);

/* Shows one page at a time. Interrupts are off from its opening to its closing. */
struct user_window {
	struct mm_struct *mm;
	unsigned long address;
	pte_t pte;
	struct page *page;
	void *mapped; /* or NULL */
	bool spoiled;
};

static inline void armstack_window_open(struct user_window *window, struct mm_struct *mm)
{
	window->mm = mm;
	window->mapped = NULL;
	window->spoiled = false;
}

/*
 * The bytes from that address to the end of its page. NULL if the page was never touched or is
 * swapped out, or if the process may not read it.
 */
const void *armstack_window_move(struct user_window *window, unsigned long address);

/* False if a page was taken from the process while it was shown: what was read is then void. */
bool armstack_window_close(struct user_window *window);

#endif
