// SPDX-License-Identifier: GPL-2.0
/*
 * Follows each fault from its start to its events.
 *
 * A page was copied if handle_mm_fault() installs a new anonymous page where there was content
 * before. The events wait until it returns: before that the page is unmapped, and it may be part
 * of the stack that a sample is about to read.
 */
#include <linux/hrtimer.h>
#include <linux/module.h>

#include "compat/faults.h"
#include "fault.h"
#include "fault_pool.h"
#include "paging.h"
#include "return_hook.h"

/* What __do_user_fault() leaves in thread.trap_no. */
#define TRAP_PAGE_FAULT 14

static void begin(struct fault *fault, unsigned long address, bool write, bool timed)
{
	fault->address = address;
	fault->write = write;
	fault->major = false;
	fault->timed = timed;
	if (timed)
		fault->start = ktime_get();
}

/* Whether a parked fault was left in this state on this page. */
static bool left_as(const struct fault *fault, enum fault_state state, unsigned long address)
{
	return fault->state == state && fault->address == (address & PAGE_MASK);
}

/* handle_mm_fault() */
int armstack_on_fault(struct kprobe *kprobe, struct pt_regs *regs)
{
	const unsigned long *args = (unsigned long *)&regs->uregs[HANDLE_MM_FAULT_VMA_ARG];
	struct vm_area_struct *vma = (struct vm_area_struct *)args[0];
	unsigned long address = args[1] & PAGE_MASK;
	unsigned int flags = args[2];
	enum page_source source = SOURCE_NOTHING;
	bool remote = vma->vm_mm != current->mm;
	bool tried = flags & FAULT_FLAG_TRIED;
	bool timed = !remote && listening_to(PAGING_FAULTS);
	struct fault *fault;
	bool parked;

	if (flags & (FAULT_FLAG_WRITE | FAULT_FLAG_UNSHARE) && listening_to(PAGING_COW))
		source = armstack_page_source(vma, address);
	if (!timed && source == SOURCE_NOTHING)
		return 0;

	/* A retry that finds no entry of its own was counted as missed, and has lost its start. */
	fault = armstack_pool_get(&parked, tried);
	if (!fault)
		return 0;
	if (!parked || !left_as(fault, FAULT_RETRYING, address) || !fault_flags_retried(flags))
		begin(fault, address, flags & FAULT_FLAG_WRITE, timed && !tried);
	fault->state = FAULT_HANDLING;
	fault->vma = vma;
	fault->source = source;
	fault->remote = remote;
	fault->copied = false;
	return_hook_insert(regs, fault);
	return 0;
}

/*
 * page_add_new_anon_rmap(page, vma, address). It is called with the page table locked, so of two
 * threads that race for a page only the one whose copy is kept gets here.
 */
int armstack_on_new_page(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)regs->ARM_r1;
	unsigned long address = regs->ARM_r2 & PAGE_MASK;
	struct fault *fault = armstack_pool_current();

	if (!fault || !left_as(fault, FAULT_HANDLING, address) || fault->vma != vma)
		return 0;

	/* A page that takes the place of its swap entry was read in. A copy comes after that. */
	if (fault->source == SOURCE_SWAP && armstack_page_source(vma, address) == SOURCE_SWAP)
		return 0;
	fault->copied = fault->source != SOURCE_NOTHING;
	return 0;
}

/* FAULT_SIGNAL_FUNCTION: an access outside any mapping, or against its protection, ends here. */
int armstack_on_signal(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct thread_struct *thread = &current->thread;
	int signal = regs->ARM_r0;
	struct fault *fault;
	bool parked;

	if ((signal != SIGSEGV && signal != SIGBUS) || thread->trap_no != TRAP_PAGE_FAULT ||
	    !fault_signal_is_for(regs, thread->address))
		return 0;

	fault = armstack_pool_get(&parked, false);
	if (!fault)
		return 0;
	if (parked && left_as(fault, FAULT_REPORTED, thread->address) && signal == fault->signal) {
		armstack_pool_put(fault);
		return 0;
	}
	/* The mapping can go away between a fault and its retry. */
	if (!parked || !left_as(fault, FAULT_RETRYING, thread->address))
		begin(fault, thread->address, fsr_is_write(thread->error_code), true);
	fault->state = FAULT_REFUSED;
	fault->copied = false;
	return_hook_insert(regs, fault);
	return 0;
}

static void report(const struct fault *fault, bool failed, bool locked)
{
	struct paging paging = { .address = fault->address };

	paging.copied = fault->copied ? fault->source : SOURCE_NOTHING;
	paging.remote = fault->remote;
	paging.timed = fault->timed;
	paging.write = fault->write;
	paging.outcome = failed ? OUTCOME_FAILED : fault->major ? OUTCOME_MAJOR : OUTCOME_MINOR;
	if (fault->timed)
		paging.duration = ktime_to_ns(ktime_sub(ktime_get(), fault->start));
	armstack_report_paging(&paging, locked ? MM_LOCKED : MM_UNLOCKED);
}

/* Returns whether more of this fault may follow. */
static bool handled(struct fault *fault, vm_fault_t result)
{
	bool unlocked = result & (VM_FAULT_RETRY | VM_FAULT_COMPLETED);
	bool retry = result & VM_FAULT_RETRY;

	fault->major |= !!(result & VM_FAULT_COUNTS_AS_MAJOR);
	if (retry && !fatal_signal_pending(current)) {
		fault->state = FAULT_RETRYING;
		return true;
	}

	report(fault, retry || result & VM_FAULT_ERROR, !unlocked && !fault->remote);
	fault->state = FAULT_REPORTED;
	fault->signal = result & VM_FAULT_SIGBUS ? SIGBUS : SIGSEGV;
	return result & VM_FAULT_ERROR;
}

asmlinkage unsigned long armstack_hook_returned(vm_fault_t result, struct fault *fault)
{
	unsigned long flags;
	bool park = false;

	if (fault->state == FAULT_REFUSED)
		report(fault, true, false);
	else
		park = handled(fault, result);

	raw_local_irq_save(flags);
	if (park)
		armstack_pool_park(fault);
	else
		armstack_pool_put(fault);
	return flags;
}
