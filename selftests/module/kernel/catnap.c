// SPDX-License-Identifier: GPL-2.0
/*
 * Gives QEMU's boards a suspend to RAM, which ends at once. The kernel takes every other step: it
 * freezes tasks, suspends devices and clocks, and takes the other CPUs down.
 */
#include <linux/module.h>
#include <linux/suspend.h>

/* Not every kernel exports that function. */
static unsigned long set_ops;
module_param(set_ops, ulong, 0);
MODULE_PARM_DESC(set_ops, "the address of suspend_set_ops()");

static unsigned int naps;
module_param(naps, uint, 0444);
MODULE_PARM_DESC(naps, "how often the system has been suspended");

static int catnap_valid(suspend_state_t state)
{
	return state == PM_SUSPEND_MEM;
}

static int catnap_enter(suspend_state_t state)
{
	naps++;
	return 0;
}

static const struct platform_suspend_ops catnap_ops = {
	.valid = catnap_valid,
	.enter = catnap_enter,
};

static int __init catnap_init(void)
{
	if (!set_ops)
		return -EINVAL;
	((typeof(&suspend_set_ops))set_ops)(&catnap_ops);
	return 0;
}
module_init(catnap_init);

MODULE_LICENSE("GPL");
