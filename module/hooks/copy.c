// SPDX-License-Identifier: GPL-2.0
/*
 * Copy-on-write. From ARMv6 on, and in kernels for several older CPUs, a user's page is copied
 * through a pointer, which can be hooked. Otherwise the page table shows a fault's copy.
 */
#include <linux/kallsyms.h>

#include "hooks/copy.h"
#include "hooks/hook.h"
#include "paging.h"
#include "symbols.h"
#include "user_memory.h"

static LIST_HEAD(watches);
static DEFINE_SPINLOCK(watches_lock);

#ifdef MULTI_USER

static void (*copy_page_of_user)(struct page *to, struct page *from, unsigned long address,
				 struct vm_area_struct *vma);

static bool tell_own_watch(struct mm_struct *mm, unsigned long page, enum page_source source)
{
	struct copy_watch *watch;
	bool found = false;

	spin_lock(&watches_lock);
	list_for_each_entry(watch, &watches, list) {
		found = watch->task == current && watch->mm == mm && watch->page == page;
		if (found) {
			watch->source = source;
			break;
		}
	}
	spin_unlock(&watches_lock);
	return found;
}

/* Outside an abort, the kernel is simulating a fault, as for mlock() or a debugger. */
static void on_copy(struct page *to, struct page *from, unsigned long address,
		    struct vm_area_struct *vma)
{
	struct paging paging = { .address = address & PAGE_MASK };

	hook_begins();
	copy_page_of_user(to, from, address, vma);
	paging.copied = PageAnon(from) ? SOURCE_ANON : SOURCE_FILE;
	paging.remote = vma->vm_mm != current->mm;
	if (from != ZERO_PAGE(address) && hooks_give(PAGING_COW) &&
	    !tell_own_watch(vma->vm_mm, paging.address, paging.copied))
		armstack_report_paging(&paging, MM_UNKNOWN);
	hook_ends();
}

static const char *find_copier(struct hook *hook)
{
	void *held = cpu_user.cpu_copy_user_highpage;
	char name[KSYM_SYMBOL_LEN];

	if (!is_kernel_code((unsigned long)held) ||
	    !strstr(armstack_describe(name, held), "copy_user_highpage"))
		return "the CPU's copy_user_highpage";
	copy_page_of_user = held;
	armstack_add_slot(hook, (void **)&cpu_user.cpu_copy_user_highpage, held, on_copy);
	return NULL;
}

static void look_before(struct copy_watch *watch)
{
}

static void look_after(struct copy_watch *watch)
{
}

#else

#define find_copier NULL

/* A fault in the kernel may come with the lock held. */
static void look_before(struct copy_watch *watch)
{
	struct vm_area_struct *vma;

	if (!mmap_read_trylock(watch->mm))
		return;
	vma = find_vma(watch->mm, watch->page);
	if (vma && vma->vm_start <= watch->page)
		watch->source = armstack_page_source(vma, watch->page);
	watch->before = armstack_peek_pte(watch->mm, watch->page);
	mmap_read_unlock(watch->mm);
}

/* A page that comes back from swap may have been copied too, but nothing shows that. */
static void look_after(struct copy_watch *watch)
{
	pte_t after = armstack_peek_pte(watch->mm, watch->page);

	if (watch->source == SOURCE_SWAP || !pte_present(after) || !pte_write(after) ||
	    (pte_present(watch->before) && pte_pfn(after) == pte_pfn(watch->before)))
		watch->source = SOURCE_NOTHING;
}

#endif

struct hook armstack_copy_hook = { .what = "copy-on-write", .find = find_copier };

void armstack_watch_for_copy(struct copy_watch *watch, unsigned long page)
{
	memset(watch, 0, sizeof(*watch));
	watch->task = current;
	watch->mm = current->mm;
	watch->page = page;
	spin_lock(&watches_lock);
	list_add(&watch->list, &watches);
	spin_unlock(&watches_lock);
	look_before(watch);
}

/* Of threads that race for a page, each makes a copy, but the kernel keeps only one. */
enum page_source armstack_copy_of(struct copy_watch *watch)
{
	struct copy_watch *other;

	look_after(watch);
	spin_lock(&watches_lock);
	list_del(&watch->list);
	if (watch->beaten)
		watch->source = SOURCE_NOTHING;
	if (watch->source != SOURCE_NOTHING)
		list_for_each_entry(other, &watches, list)
			other->beaten |= other->mm == watch->mm && other->page == watch->page;
	spin_unlock(&watches_lock);
	return watch->source;
}
