// SPDX-License-Identifier: GPL-2.0
/*
 * A counter covers the body of a hook, where it may sleep. But a task can also be preempted just
 * before it counts itself in, perhaps with only the hook's address in a register, or just after it
 * has counted itself out. Then the registers that the interrupt saved show it.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/stop_machine.h>

#include "compat/tasks.h"
#include "hooks/drain.h"
#include "hooks/hook.h"

/* The most that the entry code leaves between the saved registers and the SP among them. */
#define MAX_PADDING 16

atomic_t armstack_tasks_in_hooks;

static bool are_saved_registers(const struct pt_regs *regs)
{
	return processor_mode(regs) == SVC_MODE &&
	       regs->ARM_sp - (unsigned long)(regs + 1) <= MAX_PADDING;
}

static bool was_preempted_near_a_hook(struct task_struct *task)
{
	unsigned long at = task_thread_info(task)->cpu_context.sp;
	int i;

	if (!is_runnable(task) || is_on_cpu(task))
		return false;
	for (; at + sizeof(struct pt_regs) <= (unsigned long)task_pt_regs(task);
	     at += sizeof(long)) {
		const struct pt_regs *regs = (const struct pt_regs *)at;

		for (i = 0; are_saved_registers(regs) && i < 16; i++)
			if (within_module_core(regs->uregs[i], THIS_MODULE))
				return true;
	}
	return false;
}

/* With the machine stopped, so no CPU is in a hook that cannot be preempted. */
static int any_task_in_a_hook(void *unloader)
{
	struct task_struct *process, *task;
	bool found = atomic_read(&armstack_tasks_in_hooks);

	rcu_read_lock();
	for_each_process(process) {
		task = process;
		do {
			found = found || (task != unloader && was_preempted_near_a_hook(task));
			task = next_thread(task);
		} while (task != process);
	}
	rcu_read_unlock();
	return found;
}

void armstack_wait_for_tasks(void)
{
	while (atomic_read(&armstack_tasks_in_hooks) ||
	       stop_machine(any_task_in_a_hook, current, NULL))
		msleep(20);
}
