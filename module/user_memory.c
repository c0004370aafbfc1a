// SPDX-License-Identifier: GPL-2.0
/*
 * Another CPU may free a page table or a page while it is being read. That is harmless in itself,
 * and what was read counts only if the entry that led to it was still in place afterwards.
 */
#include <asm/cacheflush.h>
#include <asm/cachetype.h>

#include "user_memory.h"

static void *map_page(struct page *page)
{
	return PageHighMem(page) ? armstack_kmap_atomic_pfn(page_to_pfn(page)) : page_address(page);
}

static void unmap_page(struct page *page, void *mapped)
{
	if (PageHighMem(page))
		kunmap_atomic(mapped);
}

static pte_t peek_table(pmd_t pmd, unsigned long address)
{
#ifdef CONFIG_HIGHPTE
	pte_t *table = map_page(pmd_page(pmd)), pte = table[pte_index(address)];

	unmap_page(pmd_page(pmd), table);
	return pte;
#else
	return *pte_offset_kernel(&pmd, address);
#endif
}

pte_t armstack_peek_pte(struct mm_struct *mm, unsigned long address)
{
	pud_t *top = pud_of(mm, address);
	pmd_t *slot, pmd;
	pte_t pte;
#ifdef CONFIG_ARM_LPAE
	pud_t pud = *top;

	smp_rmb(); /* the table's address, then its entry */
	if (pud_none(pud))
		return __pte(0);
	slot = pmd_offset(&pud, address);
	pmd = *slot;
	smp_rmb(); /* the entry, then the table's address again */
	if (pud_val(*top) != pud_val(pud) || pmd_none(pmd))
		return __pte(0);
	/* A huge page has the bits of a small one. */
	if (pmd_bad(pmd))
		return __pte(pmd_val(pmd) + (address & ~PMD_MASK & PAGE_MASK));
#else
	slot = pmd_offset(top, address);
	pmd = *slot;
	smp_rmb(); /* the table's address, then its entry */
	if (pmd_none(pmd) || pmd_bad(pmd))
		return __pte(0);
#endif
	pte = peek_table(pmd, address);
	smp_rmb(); /* the entry, then the table's address again */
	return pmd_val(*slot) == pmd_val(pmd) ? pte : __pte(0);
}

/* Before L_PTE_NONE, only the missing L_PTE_USER marks PROT_NONE. A device's memory is left alone. */
static bool is_readable(pte_t pte)
{
	return pte_present(pte) && pte_val(pte) & L_PTE_USER &&
	       !((pte_val(pte) ^ pgprot_val(pgprot_user)) & L_PTE_MT_MASK) &&
	       pfn_valid(pte_pfn(pte));
}

/*
 * A cache with aliases may hold newer bytes under the user's address than under the kernel's, and
 * must not keep the kernel's afterwards. Such CPUs have no others beside them.
 */
static void flush_aliases(unsigned long address, void *mapped)
{
	if (cache_is_vivt()) {
		__cpuc_flush_user_range(address, address + PAGE_SIZE, 0);
		__cpuc_flush_dcache_area(mapped, PAGE_SIZE);
	} else if (cache_is_vipt_aliasing()) {
		__cpuc_flush_kern_all();
	}
}

static void leave_page(struct user_window *window)
{
	flush_aliases(window->address, window->mapped);
	unmap_page(window->page, window->mapped);
	window->mapped = NULL;
	smp_rmb(); /* a page is unmapped before it is reused */
	if ((pte_val(armstack_peek_pte(window->mm, window->address)) ^ pte_val(window->pte)) &
	    ~(L_PTE_YOUNG | L_PTE_DIRTY | L_PTE_RDONLY))
		window->spoiled = true;
}

/* Through the kernel's own mapping, which does not mind if the page is aged. */
const void *armstack_window_move(struct user_window *window, unsigned long address)
{
	if (window->mapped && window->address == (address & PAGE_MASK))
		return window->mapped + offset_in_page(address);
	if (window->mapped)
		leave_page(window);
	if (address >= TASK_SIZE)
		return NULL;
	window->address = address & PAGE_MASK;
	window->pte = armstack_peek_pte(window->mm, address);
	if (!is_readable(window->pte))
		return NULL;
	window->page = pte_page(window->pte);
	window->mapped = map_page(window->page);
	flush_aliases(window->address, window->mapped);
	return window->mapped + offset_in_page(address);
}

bool armstack_window_close(struct user_window *window)
{
	if (window->mapped)
		leave_page(window);
	return !window->spoiled;
}
