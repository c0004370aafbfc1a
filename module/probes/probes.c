// SPDX-License-Identifier: GPL-2.0
/* Keeps each probe armed just while its events have a listener. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kprobes.h>
#include <linux/module.h>

#include "compat/faults.h"
#include "fault.h"
#include "fault_pool.h"
#include "hazards.h"
#include "paging.h"
#include "probes.h"

static unsigned int kprobes = 1;
module_param(kprobes, uint, 0444);
MODULE_PARM_DESC(kprobes, "0 to use no kprobes, even where they are safe");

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
		.events = PAGING_COW,
	},
	{
		.kprobe.symbol_name = FAULT_SIGNAL_FUNCTION,
		.kprobe.pre_handler = armstack_on_signal,
		.kprobe.post_handler = stay_a_breakpoint,
		.events = PAGING_FAULTS,
	},
	{
		.kprobe.symbol_name = "handle_mm_fault",
		.kprobe.pre_handler = armstack_on_fault,
		.kprobe.post_handler = stay_a_breakpoint,
		.events = PAGING_COW | PAGING_FAULTS,
	},
};

int armstack_probes_update(void)
{
	int i, error;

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

static bool __init register_disarmed(struct kprobe *kprobe)
{
	int error;

	kprobe->flags = KPROBE_FLAG_DISABLED;
	error = register_kprobe(kprobe);
	if (error) {
		pr_info("no kprobes: this kernel lacks %s, or cannot probe it: error %d\n",
			kprobe->symbol_name, error);
		return false;
	}
	if (armstack_can_arm(kprobe))
		return true;
	unregister_kprobe(kprobe);
	return false;
}

static void unregister_first(int count)
{
	while (count--)
		unregister_kprobe(&probes[count].kprobe);
	armstack_pool_destroy();
}

int __init armstack_probes_register(void)
{
	int i, error;

	if (!kprobes || !armstack_traps_can_nest())
		return 0;
	error = armstack_pool_create();
	if (error)
		return error;
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		if (!register_disarmed(&probes[i].kprobe)) {
			unregister_first(i);
			return 0;
		}
	}
	return 1;
}

void armstack_probes_unregister(void)
{
	unregister_first(ARRAY_SIZE(probes));
}
