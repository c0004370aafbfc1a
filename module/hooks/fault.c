// SPDX-License-Identifier: GPL-2.0
/* Page faults, from the tables that give each kind of abort its handler. */
#include <linux/hardirq.h>

#include "hooks/copy.h"
#include "hooks/hook.h"
#include "hooks/mapping.h"
#include "hooks/stubs.h"
#include "paging.h"
#include "prompt.h"
#include "sample.h"
#include "symbols.h"

typedef int handler_t(unsigned long address, unsigned int fsr, struct pt_regs *regs);

/* An entry of the kernel's fsr_info and ifsr_info. */
struct abort_kind {
	handler_t *handler;
	int signal;
	int code;
	const char *name;
};

#define SECTION_TRANSLATION 5 /* its index */
#define MAX_NAME_SIZE 32

static handler_t *page_fault, *translation_fault;

static bool was_refused(unsigned long address)
{
	sigset_t *pending = &current->pending.signal;

	return current->thread.address == address &&
	       (sigismember(pending, SIGSEGV) || sigismember(pending, SIGBUS));
}

static void sample(enum armstack_type type, unsigned long address, const struct pt_regs *regs)
{
	struct sighting seen = { .type = type };

	seen.value = address;
	seen.interrupted = regs;
	armstack_sample_fault(&seen);
}

static int follow(handler_t *handler, unsigned long address, unsigned int fsr, struct pt_regs *regs)
{
	unsigned long minor = current->min_flt, major = current->maj_flt;
	unsigned long stack_pages = current->mm->stack_vm;
	struct paging paging = { .address = address & PAGE_MASK };
	struct copy_watch watch;
	bool watched, failed;
	ktime_t start = ktime_set(0, 0);
	int result;

	/* As the handler is about to. */
	local_irq_enable();
	paging.write = fsr_is_write(fsr);
	paging.timed = hooks_give(PAGING_FAULTS);
	paging.returned_from = page_fault;
	watched = paging.write && hooks_give(PAGING_COW);
	if (watched)
		armstack_watch_for_copy(&watch, paging.address);
	if (paging.timed)
		start = ktime_get();

	result = handler(address, fsr, regs);

	if (paging.timed)
		paging.duration = ktime_to_ns(ktime_sub(ktime_get(), start));
	if (watched)
		paging.copied = armstack_copy_of(&watch);
	minor = current->min_flt - minor;
	major = current->maj_flt - major;
	failed = user_mode(regs) &&
		 (was_refused(address) || (!minor && !major && fatal_signal_pending(current)));
	/* Otherwise nothing was done: a system call fails, or the fault comes again. */
	if (!failed && !minor && !major)
		return result;

	armstack_tell_if_stack_grew(address, stack_pages);
	if (!failed) {
		sample(ARMSTACK_ANY_FAULT, address, regs);
		sample(major ? ARMSTACK_MAJOR_FAULT : ARMSTACK_MINOR_FAULT, address, regs);
	} else if (sigismember(&current->pending.signal, SIGSEGV)) {
		paging.address = address;
	}
	paging.outcome = failed ? OUTCOME_FAILED : major ? OUTCOME_MAJOR : OUTCOME_MINOR;
	armstack_report_paging(&paging, MM_UNLOCKED);
	return result;
}

static int on_abort(handler_t *handler, unsigned long address, unsigned int fsr,
		    struct pt_regs *regs)
{
	int result;

	hook_begins();
	if (address < TASK_SIZE && current->mm && interrupts_enabled(regs) && !preempt_count()) {
		result = follow(handler, address, fsr, regs);
		armstack_send_held_signals();
	} else {
		result = handler(address, fsr, regs);
	}
	hook_ends();
	return result;
}

static int on_page_fault(unsigned long address, unsigned int fsr, struct pt_regs *regs)
{
	return on_abort(page_fault, address, fsr, regs);
}

asmlinkage int armstack_on_translation_fault(unsigned long address, unsigned int fsr,
					     struct pt_regs *regs)
{
	return on_abort(translation_fault, address, fsr, regs);
}

static bool is_named(const struct abort_kind *kind, const char *words)
{
	return armstack_is_in_image(kind->name, MAX_NAME_SIZE) &&
	       strnstr(kind->name, words, strnlen(kind->name, MAX_NAME_SIZE));
}

/*
 * Only in the table of data aborts. Fetching the stub may itself take such a fault, which the
 * kernel's own handler must get. With LPAE there is one table for both.
 */
static bool add_translation_slot(struct hook *hook, struct abort_kind *kind)
{
	if (!is_named(kind - SECTION_TRANSLATION, "vector exception"))
		return true;
	return !armstack_write_constant(&armstack_translation_original, translation_fault) &&
	       !armstack_write_constant(&armstack_translation_limit, (void *)TASK_SIZE) &&
	       armstack_add_slot(hook, (void **)&kind->handler, translation_fault,
				 armstack_translation_stub);
}

/* A handler outside the kernel is another module's hook, which keeps this one out. */
static bool add_kind(struct hook *hook, struct abort_kind *kind)
{
	if ((kind->code != SEGV_MAPERR && kind->code != SEGV_ACCERR) || !is_named(kind, " fault"))
		return true;
	if (is_named(kind, "section translation"))
		return add_translation_slot(hook, kind);
	if (kind->handler != page_fault && is_kernel_code((unsigned long)kind->handler))
		return true;
	return armstack_add_slot(hook, (void **)&kind->handler, page_fault, on_page_fault);
}

static const char *find_handlers(struct hook *hook)
{
	void **signal = NULL;

	page_fault = armstack_find_function("do_page_fault");
	translation_fault = armstack_find_function("do_translation_fault");
	if (!page_fault || !translation_fault)
		return "do_page_fault";
	while ((signal = armstack_search_image(signal, (void *)SIGSEGV)))
		if (!add_kind(hook, (struct abort_kind *)(signal - 1)))
			return "fsr_info";
	/* One for a missing page and one for a protected page, at the least. */
	return hook->nr_slots >= 2 ? NULL : "fsr_info";
}

struct hook armstack_fault_hook = { .what = "page faults", .find = find_handlers };
