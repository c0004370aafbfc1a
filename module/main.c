// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. Nothing is hooked until someone records. */
#include <linux/module.h>

#include "device.h"
#include "kernel_rules.h"
#include "needs.h"
#include "paging.h"
#include "prompt.h"
#include "symbols.h"

/* Searching the kernel takes a while, which a recording should not have to wait for. */
static void __init find_hooks(void)
{
	char obstacle[OBSTACLE_SIZE];
	int event;

	for (event = 0; event < ARMSTACK_NR_EVENTS; event++)
		armstack_can_record(event, obstacle);
}

static int __init add_devices(void)
{
	int error = armstack_prompt_init();

	if (error)
		return error;
	error = misc_register(&armstack_device);
	if (error)
		armstack_prompt_exit();
	return error;
}

static void stop(void)
{
	armstack_paging_exit();
	armstack_hooks_drain();
	armstack_kernel_rules_exit();
}

static int __init armstack_init(void)
{
	int error = armstack_symbols_init() ?: armstack_kernel_rules_init();

	if (error)
		return error;
	error = armstack_paging_init();
	if (!error) {
		find_hooks();
		error = add_devices();
	}
	if (error)
		stop();
	return error;
}
module_init(armstack_init);

static void __exit armstack_exit(void)
{
	misc_deregister(&armstack_device);
	armstack_prompt_exit();
	stop();
}
module_exit(armstack_exit);

MODULE_DESCRIPTION("Call stacks of waits, CPU time, page faults and copy-on-write");
MODULE_LICENSE("GPL");
