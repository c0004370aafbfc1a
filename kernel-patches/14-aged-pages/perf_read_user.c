// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the memory of current for a sample, with no lock and no abort.
 *
 * Another CPU may free a page table or a page while we read it. That is
 * harmless in itself, and what was read counts only if the entry that led
 * to it was still in place afterwards.
 */

#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/sched.h>

#include <asm/cachetype.h>
#include <asm/perf_read_user.h>

#ifdef CONFIG_MMU

/* The most that is read at once, with interrupts off. */
#define PIECE_SIZE 4096UL

/* The ring is visible to user space, so unchecked bytes wait here. */
static DEFINE_PER_CPU(u32[PIECE_SIZE / sizeof(u32)], perf_unchecked);

/* By number, since releasing a borrowed kmap() can wake a task. */
static void *map_frame(unsigned long pfn)
{
	struct page *page = pfn_to_page(pfn);

	return PageHighMem(page) ? kmap_atomic_pfn(pfn) : page_address(page);
}

static void unmap_frame(unsigned long pfn, void *mapped)
{
	if (PageHighMem(pfn_to_page(pfn)))
		kunmap_atomic(mapped);
}

static pte_t peek_table(pmd_t pmd, unsigned long addr)
{
#ifdef CONFIG_HIGHPTE
	unsigned long pfn = page_to_pfn(pmd_page(pmd));
	pte_t *table = map_frame(pfn);
	pte_t pte = table[pte_index(addr)];

	unmap_frame(pfn, table);
	return pte;
#else
	return *pte_offset_kernel(&pmd, addr);
#endif
}

static pte_t peek_pte(unsigned long addr)
{
	pud_t *top = pud_offset(pgd_offset(current->mm, addr), addr);
	pmd_t *slot, pmd;
	pte_t pte;
#ifdef CONFIG_ARM_LPAE
	pud_t pud = *top;

	smp_rmb(); /* the table's address, then its entry */
	if (pud_none(pud))
		return __pte(0);
	slot = pmd_offset(&pud, addr);
	pmd = *slot;
	smp_rmb(); /* the entry, then the table's address again */
	if (pud_val(*top) != pud_val(pud))
		return __pte(0);
	/* A huge page has the bits of a small one. */
	if (pmd_bad(pmd))
		return __pte(pmd_val(pmd) + (addr & ~PMD_MASK & PAGE_MASK));
#else
	slot = pmd_offset(top, addr);
	pmd = *slot;
	smp_rmb(); /* the table's address, then its entry */
	if (pmd_none(pmd) || pmd_bad(pmd))
		return __pte(0);
#endif
	pte = peek_table(pmd, addr);
	smp_rmb(); /* the entry, then the table's address again */
	return pmd_val(*slot) == pmd_val(pmd) ? pte : __pte(0);
}

/* The kernel's own mapping does not mind if the page is aged, or goes. */
static bool read_frame(void *to, unsigned long addr, unsigned long len,
		       pte_t pte)
{
	void *unchecked = per_cpu(perf_unchecked, smp_processor_id());
	void *frame = map_frame(pte_pfn(pte));

	memcpy(unchecked, frame + offset_in_page(addr), len);
	unmap_frame(pte_pfn(pte), frame);
	smp_rmb(); /* a page is unmapped before it is reused */
	if ((pte_val(peek_pte(addr)) ^ pte_val(pte)) &
	    ~(L_PTE_YOUNG | L_PTE_DIRTY | L_PTE_RDONLY))
		return false;
	memcpy(to, unchecked, len);
	return true;
}

static bool read_piece(void *to, const void __user *from, unsigned long len)
{
	unsigned long addr = (unsigned long)from;
	pte_t pte = peek_pte(addr);

	/* Before L_PTE_NONE, only the missing L_PTE_USER marks PROT_NONE. */
	if (!pte_present(pte) || !(pte_val(pte) & L_PTE_USER))
		return false;
	/* To read a device's registers could change them, or abort. */
	if ((pte_val(pte) ^ pgprot_val(pgprot_user)) & L_PTE_MT_MASK)
		return false;
	/*
	 * Other caches may hold newer bytes under the user's address, and
	 * other pages may have no address in the kernel.
	 */
	if (cache_is_vipt_nonaliasing() && pfn_valid(pte_pfn(pte)) &&
	    PageAnon(pte_page(pte)))
		return read_frame(to, addr, len, pte);
	/* Only another CPU could now take the page away. */
	return pte_young(pte) && !__copy_from_user_inatomic(to, from, len);
}

unsigned long perf_read_user(void *to, const void __user *from,
			     unsigned long len)
{
	while (len && current->mm && (unsigned long)from < TASK_SIZE) {
		unsigned long piece, flags;
		bool copied;

		piece = PIECE_SIZE - (unsigned long)from % PIECE_SIZE;
		piece = min(piece, len);
		local_irq_save(flags);
		copied = read_piece(to, from, piece);
		local_irq_restore(flags);
		if (!copied)
			break;
		to += piece;
		from += piece;
		len -= piece;
	}
	return len;
}

#endif
