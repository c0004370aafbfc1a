// SPDX-License-Identifier: GPL-2.0
/* /dev/stall: a fault in a mapping of it sleeps until the task is killed. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched.h>

/* It uses none of its arguments, which differ between kernels. */
static int stall_fault(void)
{
	while (!fatal_signal_pending(current))
		schedule_timeout_killable(MAX_SCHEDULE_TIMEOUT);
	return (__force int)VM_FAULT_SIGBUS;
}

static const struct vm_operations_struct stall_vm_ops = { .fault = (void *)stall_fault };

static int stall_mmap(struct file *file, struct vm_area_struct *vma)
{
	vma->vm_ops = &stall_vm_ops;
	return 0;
}

static const struct file_operations stall_fops = { .owner = THIS_MODULE, .mmap = stall_mmap };

static struct miscdevice stall_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "stall",
	.fops = &stall_fops,
};

static int __init stall_init(void)
{
	return misc_register(&stall_device);
}
module_init(stall_init);

MODULE_LICENSE("GPL");
