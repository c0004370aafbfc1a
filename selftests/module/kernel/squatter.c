// SPDX-License-Identifier: GPL-2.0
/* Another module on one of armstack's hooks: it chains itself into a slot of fsr_info. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/ptrace.h>

typedef int (*fault_handler)(unsigned long address, unsigned int fsr, struct pt_regs *regs);

static unsigned long slot;
module_param(slot, ulong, 0);
MODULE_PARM_DESC(slot, "the address of the handler to replace");

static unsigned int faults;
module_param(faults, uint, 0444);
MODULE_PARM_DESC(faults, "how often it has been called");

static fault_handler previous;
static atomic_t inside;

static int squatter_fault(unsigned long address, unsigned int fsr, struct pt_regs *regs)
{
	int result;

	atomic_inc(&inside);
	faults++;
	result = previous(address, fsr, regs);
	atomic_dec(&inside);
	return result;
}

static int __init squatter_init(void)
{
	if (!slot)
		return -EINVAL;
	previous = *(fault_handler *)slot;
	/* No CPU may enter the handler before it can chain. */
	smp_wmb();
	*(fault_handler *)slot = squatter_fault;
	return 0;
}
module_init(squatter_init);

/* As most such modules do, it puts back what it found without looking. */
static void __exit squatter_exit(void)
{
	*(fault_handler *)slot = previous;
	do {
		msleep(20);
	} while (atomic_read(&inside));
}
module_exit(squatter_exit);

MODULE_LICENSE("GPL");
