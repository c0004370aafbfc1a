/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads any process's memory, with no lock and no abort. The caller keeps the address space alive.
 */
#ifndef ARMSTACK_USER_MEMORY_H
#define ARMSTACK_USER_MEMORY_H

#include "compat/memory.h"

/* The entry as it was a moment ago. It is none if there is no table. */
pte_t armstack_peek_pte(struct mm_struct *mm, unsigned long address);

/*
 * With interrupts off. Returns how many bytes it copied. It stops at a page that is swapped out or that the process
 * may not read. A page that was never touched reads as zeros, if one that was comes after it.
 */
size_t armstack_read_user(void *to, struct mm_struct *mm, unsigned long address, size_t size);

#endif
