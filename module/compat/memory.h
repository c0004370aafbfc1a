/* SPDX-License-Identifier: GPL-2.0 */
/* Address spaces, page tables and high memory. */
#ifndef ARMSTACK_COMPAT_MEMORY_H
#define ARMSTACK_COMPAT_MEMORY_H

#include <linux/highmem.h>
#include <linux/mm.h>

#ifndef MMAP_LOCK_INITIALIZER
#define mmap_read_lock(mm) down_read(&(mm)->mmap_sem)
#define mmap_read_trylock(mm) down_read_trylock(&(mm)->mmap_sem)
#define mmap_read_unlock(mm) up_read(&(mm)->mmap_sem)
#endif

/* The levels above the PMD are folded on ARM, except for LPAE's PUD. */
static inline pud_t *pud_of(struct mm_struct *mm, unsigned long address)
{
#ifdef HAVE_P4D
	return pud_offset(p4d_offset(pgd_offset(mm, address), address), address);
#else
	return pud_offset(pgd_offset(mm, address), address);
#endif
}

/* Without LPAE, a PMD is a pair of the hardware's entries. */
static inline pmd_t *section_of(pmd_t *pmd, unsigned long address)
{
	return pmd + (address & ~PMD_MASK) / SECTION_SIZE;
}

static inline bool section_is_writable(pmd_t section)
{
#ifdef CONFIG_ARM_LPAE
	return !(pmd_val(section) & BIT(7)); /* AP[2], whose name has changed */
#else
	return (pmd_val(section) & (PMD_SECT_APX | PMD_SECT_AP_WRITE)) == PMD_SECT_AP_WRITE;
#endif
}

/* The name that a special mapping gives itself, or NULL. */
static inline const char *own_name_of(struct vm_area_struct *vma)
{
#ifdef HAVE_MAPPING_NAME
	if (vma->vm_ops && vma->vm_ops->name)
		return vma->vm_ops->name(vma);
#endif
	return NULL;
}

/*
 * High memory is mapped by number: kmap_atomic() may borrow another's mapping, and giving that
 * back can wake a task. Old kernels do not export the function.
 */
#if defined(CONFIG_HIGHMEM) && !defined(HAVE_KMAP_LOCAL)
#define MUST_FIND_KMAP
extern typeof(kmap_atomic_pfn) *armstack_kmap_atomic_pfn;
#else
#define armstack_kmap_atomic_pfn kmap_atomic_pfn
#endif

#endif
