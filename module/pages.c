// SPDX-License-Identifier: GPL-2.0
#include "compat/tasks.h"
#include "pages.h"
#include "symbols.h"
#include "user_memory.h"

/* A perf record's size has 16 bits, so no sample holds more. */
#define SAMPLED_STACK_SIZE 0x10000

static typeof(ptep_set_access_flags) *set_access_flags;

void __init armstack_pages_init(void)
{
	set_access_flags = armstack_find_function("ptep_set_access_flags");
}

enum page_source armstack_page_source(struct vm_area_struct *vma, unsigned long address)
{
	unsigned long pfn;
	pte_t pte;

	if (vma->vm_flags & VM_SHARED)
		return SOURCE_NOTHING;

	pte = armstack_peek_pte(vma->vm_mm, address);
	/* A private mapping of /dev/zero has a file, but nothing to fault pages in from. */
	if (pte_none(pte))
		return vma->vm_ops && vma->vm_ops->fault ? SOURCE_FILE : SOURCE_NOTHING;
	if (!pte_present(pte))
		return SOURCE_SWAP;

	pfn = pte_pfn(pte);
	if (pfn == page_to_pfn(ZERO_PAGE(address)))
		return SOURCE_NOTHING;
	if (!vma->vm_ops || (pfn_valid(pfn) && PageAnon(pfn_to_page(pfn))))
		return SOURCE_ANON;
	return SOURCE_FILE;
}

/* Returns whether the page is present. */
static bool make_young(struct mm_struct *mm, unsigned long address)
{
	struct vm_area_struct *vma;
	pte_t pte = armstack_peek_pte(mm, address);
	spinlock_t *lock;
	pte_t *entry;

	if (!pte_present(pte) || pte_young(pte))
		return pte_present(pte);

	vma = find_vma(mm, address);
	if (!vma || address < vma->vm_start || !(vma->vm_flags & VM_WRITE))
		return false;

	entry = pte_offset_map_lock(mm, pmd_offset(pud_of(mm, address), address), address, &lock);
	if (pte_same(*entry, pte))
		set_access_flags(vma, address, entry, pte_mkyoung(pte), false);
	pte_unmap_unlock(entry, lock);
	return true;
}

/*
 * ARM learns that a page is in use by faulting on it, and fork() marks all of the child's pages
 * unused. perf copies the stack with faults off, so it would stop at the first page that the child
 * has not yet returned to, and lose the outer frames.
 */
void armstack_expose_user_stack(void)
{
	unsigned long sp = task_pt_regs(current)->ARM_sp, page;

	if (!set_access_flags)
		return;
	for (page = sp & PAGE_MASK; page < TASK_SIZE && page < sp + SAMPLED_STACK_SIZE;
	     page += PAGE_SIZE) {
		/* The stack pointer itself may be in a page that nothing has touched yet. */
		if (!make_young(current->mm, page) && page > sp)
			break;
	}
}
