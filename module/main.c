// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading, and keeping each probe armed just while its events have a listener. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/mutex.h>

#include "fault.h"
#include "fault_pool.h"
#include "hazards.h"
#include "listeners.h"
#include "pages.h"

struct probe {
	struct kprobe kprobe;
	unsigned int events; /* that need it */
};

/*
 * The kernel never optimizes a probe that has a post_handler. One that hooks the return has to
 * stay a breakpoint, for only that leaves free space below the stack pointer. So do the others: an
 * optimized probe has no unwind table, and the kernel logs each sample that lands in one.
 */
static void stay_a_breakpoint(struct kprobe *kprobe, struct pt_regs *regs, unsigned long flags)
{
}

/*
 * Each function is called from another file than its own, so no compiler has inlined it.
 * handle_mm_fault() is armed last and disarmed first, as its faults rely on the others.
 */
static struct probe probes[] = {
	{
		.kprobe.symbol_name = "page_add_new_anon_rmap",
		.kprobe.pre_handler = armstack_on_new_page,
		.kprobe.post_handler = stay_a_breakpoint,
		.events = EVENT_COW,
	},
	{
		.kprobe.symbol_name = FAULT_SIGNAL_FUNCTION,
		.kprobe.pre_handler = armstack_on_signal,
		.kprobe.post_handler = stay_a_breakpoint,
		.events = EVENT_PAGE_FAULT,
	},
	{
		.kprobe.symbol_name = "handle_mm_fault",
		.kprobe.pre_handler = armstack_on_fault,
		.kprobe.post_handler = stay_a_breakpoint,
		.events = EVENT_COW | EVENT_PAGE_FAULT,
	},
};

unsigned int armstack_listened;

/* The tracepoints can be switched before init and after exit, when there are no probes. */
static bool probes_registered;
static DEFINE_MUTEX(probes_lock);

static int update_probes(void)
{
	int i, error;

	if (!probes_registered)
		return 0;

	for (i = ARRAY_SIZE(probes) - 1; i >= 0; i--) {
		if (!listening_to(probes[i].events))
			disable_kprobe(&probes[i].kprobe);
	}
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		error = listening_to(probes[i].events) ? enable_kprobe(&probes[i].kprobe) : 0;
		if (error) {
			pr_err("cannot arm %s: error %d\n", probes[i].kprobe.symbol_name, error);
			return error;
		}
	}
	return 0;
}

static int set_listened(unsigned int event, bool listened)
{
	int error;

	mutex_lock(&probes_lock);
	armstack_listened = (armstack_listened & ~event) | (listened ? event : 0);
	error = update_probes();
	if (error) {
		armstack_listened &= ~event;
		update_probes();
	}
	mutex_unlock(&probes_lock);
	return error;
}

TRACEPOINT_REG_TYPE armstack_cow_listen(void)
{
	return TRACEPOINT_REG_RESULT(set_listened(EVENT_COW, true));
}

TRACEPOINT_REG_TYPE armstack_page_fault_listen(void)
{
	return TRACEPOINT_REG_RESULT(set_listened(EVENT_PAGE_FAULT, true));
}

void armstack_cow_unlisten(void)
{
	set_listened(EVENT_COW, false);
}

void armstack_page_fault_unlisten(void)
{
	set_listened(EVENT_PAGE_FAULT, false);
}

static int __init register_disarmed(struct kprobe *kprobe)
{
	int error;

	kprobe->flags = KPROBE_FLAG_DISABLED;
	error = register_kprobe(kprobe);
	if (error)
		pr_err("this kernel lacks %s, or cannot probe it: error %d\n", kprobe->symbol_name,
		       error);
	return error;
}

/* Not every kernel exports kallsyms_lookup_name(), but registering a probe looks a name up. */
static void *__init find_function(const char *name)
{
	struct kprobe kprobe = { .symbol_name = name };
	unsigned long address;

	if (register_disarmed(&kprobe))
		return NULL;
	address = (unsigned long)kprobe.addr;
	unregister_kprobe(&kprobe);
#ifdef CONFIG_THUMB2_KERNEL
	address |= 1;
#endif
	return (void *)address;
}

static bool __init can_arm_all(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		if (!armstack_can_arm(&probes[i].kprobe))
			return false;
	}
	return true;
}

static void stop(int registered)
{
	mutex_lock(&probes_lock);
	probes_registered = false;
	mutex_unlock(&probes_lock);

	while (registered--)
		unregister_kprobe(&probes[registered].kprobe);
	armstack_pool_destroy();
}

static int __init armstack_init(void)
{
	int i, error;

	if (!armstack_traps_can_nest())
		return -EOPNOTSUPP;

	armstack_set_access_flags = find_function("ptep_set_access_flags");
	if (!armstack_set_access_flags)
		return -ENOENT;

	error = armstack_pool_create();
	if (error)
		return error;

	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		error = register_disarmed(&probes[i].kprobe);
		if (error)
			goto fail;
	}

	if (!can_arm_all()) {
		error = -EROFS;
		goto fail;
	}

	mutex_lock(&probes_lock);
	probes_registered = true;
	error = update_probes();
	mutex_unlock(&probes_lock);
	if (!error)
		return 0;
fail:
	stop(i);
	return error;
}
module_init(armstack_init);

static void __exit armstack_exit(void)
{
	stop(ARRAY_SIZE(probes));
}
module_exit(armstack_exit);

MODULE_DESCRIPTION("Tracepoints for copy-on-write and page faults");
MODULE_LICENSE("GPL");
