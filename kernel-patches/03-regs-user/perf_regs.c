// SPDX-License-Identifier: GPL-2.0
/* ARM's side of PERF_SAMPLE_REGS_USER. */

#include <linux/errno.h>
#include <linux/perf_event.h>
#include <linux/perf_regs.h>
#include <linux/ptrace.h>

int perf_reg_validate(u64 mask)
{
	return mask && mask < 1 << PERF_REG_ARM_MAX ? 0 : -EINVAL;
}

/* The ABI numbers the registers in the order of struct pt_regs. */
u64 perf_reg_value(struct pt_regs *regs, int idx)
{
	return (u32)regs->uregs[idx];
}

u64 perf_reg_abi(struct task_struct *task)
{
	return PERF_SAMPLE_REGS_ABI_32;
}
