/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a page of current that is mapped but not young, without a lock.
 * For two-level page tables in low memory.
 */
#ifndef __ARM_PERF_AGED_PAGE_H
#define __ARM_PERF_AGED_PAGE_H

#include <linux/highmem.h>
#include <linux/mm.h>

#include <asm/cachetype.h>

/*
 * Another thread may free the table as we read it. That is harmless in low
 * memory, and the entry counts only if the table was still in place afterwards.
 */
static inline pte_t perf_peek_pte(unsigned long addr)
{
	pmd_t *slot, pmd;
	pte_t pte;

	slot = pmd_offset(pud_offset(pgd_offset(current->mm, addr), addr),
			  addr);
	pmd = *slot;
	smp_rmb(); /* the table's address, then its entry */
	if (pmd_none(pmd) || pmd_bad(pmd))
		return __pte(0);

	pte = *pte_offset_kernel(&pmd, addr);
	smp_rmb(); /* the entry, then the table's address again */
	return pmd_val(*slot) == pmd_val(pmd) ? pte : __pte(0);
}

/* Before L_PTE_NONE, nothing stops the kernel from reading PROT_NONE pages. */
static inline bool perf_is_guard_page(unsigned long addr)
{
	pte_t pte = perf_peek_pte(addr);

	return pte_present(pte) && !(pte_val(pte) & L_PTE_USER);
}

/* The bytes must lie in one page. @to is visible to user space at once. */
static inline bool perf_read_aged_page(void *to, unsigned long from,
				       unsigned long len)
{
	const unsigned long readable = L_PTE_PRESENT | L_PTE_USER;
	pte_t pte = perf_peek_pte(from);
	unsigned long done, piece;
	u32 unchecked[32];
	void *page;

	/* Other caches may hold newer bytes under the user's address. */
	if (!cache_is_vipt_nonaliasing() ||
	    (pte_val(pte) & readable) != readable || !pfn_valid(pte_pfn(pte)) ||
	    !PageAnon(pte_page(pte)))
		return false;

	/* By number, since releasing a borrowed kmap() can wake a task. */
	page = kmap_atomic_pfn(pte_pfn(pte));
	for (done = 0; done < len; done += piece) {
		piece = min_t(unsigned long, len - done, sizeof(unchecked));
		memcpy(unchecked, page + offset_in_page(from) + done, piece);
		smp_rmb(); /* a page is unmapped before it is reused */
		if (pte_val(perf_peek_pte(from)) != pte_val(pte))
			break;
		memcpy(to + done, unchecked, piece);
	}
	kunmap_atomic(page);
	return done == len;
}

#endif
