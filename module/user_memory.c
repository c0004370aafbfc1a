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
static void flush_aliases(unsigned long address, void *mapped, size_t size)
{
	if (cache_is_vivt()) {
		__cpuc_flush_user_range(address & PAGE_MASK, PAGE_ALIGN(address + size), 0);
		__cpuc_flush_dcache_area((void *)((unsigned long)mapped & PAGE_MASK), PAGE_SIZE);
	} else if (cache_is_vipt_aliasing()) {
		__cpuc_flush_kern_all();
	}
}

/* Through the kernel's own mapping, which does not mind if the page is aged. */
static bool read_piece(void *to, struct mm_struct *mm, unsigned long address, size_t size,
		       pte_t pte)
{
	struct page *page = pte_page(pte);
	void *mapped = map_page(page);

	flush_aliases(address, mapped, size);
	memcpy(to, mapped + offset_in_page(address), size);
	flush_aliases(address, mapped, size);
	unmap_page(page, mapped);
	smp_rmb(); /* a page is unmapped before it is reused */
	return !((pte_val(armstack_peek_pte(mm, address)) ^ pte_val(pte)) &
		 ~(L_PTE_YOUNG | L_PTE_DIRTY | L_PTE_RDONLY));
}

size_t armstack_read_user(void *to, struct mm_struct *mm, unsigned long address, size_t size)
{
	size_t copied = 0, at, piece;

	for (at = 0; at < size && address + at < TASK_SIZE; at += piece) {
		pte_t pte = armstack_peek_pte(mm, address + at);

		piece = min_t(size_t, PAGE_SIZE - offset_in_page(address + at), size - at);
		if (pte_none(pte))
			continue;
		if (!is_readable(pte) || !read_piece(to + at, mm, address + at, piece, pte))
			break;
		if (at > copied)
			memset(to + copied, 0, at - copied);
		copied = at + piece;
	}
	return copied;
}
