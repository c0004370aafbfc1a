// SPDX-License-Identifier: GPL-2.0
/*
 * Compile tests, since vendors' trees cannot be told by their version. compat/run-tests compiles
 * this once, and defines HAVE_NAME for each function have_NAME() that gave no error.
 */
#include <linux/highmem.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>
#include <asm/fixmap.h>
#include <asm/stacktrace.h>

#include "tasks.h"

#define EXISTS(what) ((void)sizeof(what))
#define HAS_TYPE(what, type) EXISTS(char[__builtin_types_compatible_p(typeof(what), type) ? 1 : -1])

/* These two show that the tests themselves work. */
void have_PASSED(struct task_struct *task)
{
	EXISTS(task->pid);
}

void have_FAILED(struct task_struct *task)
{
	EXISTS(task->no_such_field);
}

void have_TASK_ON_RQ(struct task_struct *task)
{
	EXISTS(task->on_rq);
}

void have_TASK_PLAIN_STATE(struct task_struct *task)
{
	EXISTS(task->state);
}

void have_THREAD_INFO_TASK(struct thread_info *thread)
{
	EXISTS(thread->task);
}

void have_FRAME_TASK(struct stackframe *frame)
{
	EXISTS(frame->tsk);
}

void have_MODULE_UNWIND_LIST(struct module *module)
{
	EXISTS(module->arch.unwind_list);
}

void have_HRTIMER_WAKEUP_ARGUMENT(void)
{
	EXISTS(&__hrtimer_start_range_ns);
}

void have_HRTIMER_BASE_RESOLUTION(struct hrtimer_clock_base *base)
{
	EXISTS(base->resolution);
}

void have_KMAP_LOCAL(void)
{
	EXISTS(&kmap_local_pfn);
}

void have_MAPPING_NAME(struct vm_operations_struct *operations)
{
	EXISTS(operations->name);
}

void have_P4D(void)
{
	EXISTS(p4d_t);
}

void have_POLL_T(void)
{
	EXISTS(__poll_t);
}

void have_VM_FAULT_T(void)
{
	EXISTS(vm_fault_t);
}

void have_FAULT_WITH_MM(void)
{
	HAS_TYPE(handle_mm_fault,
		 int(struct mm_struct *, struct vm_area_struct *, unsigned long, unsigned int));
}

void have_FAULT_WITH_REGS(void)
{
	EXISTS(handle_mm_fault(NULL, 0, 0, NULL) + sizeof(vm_fault_t));
}

void have_KERNEL_SIGINFO(void)
{
	EXISTS(kernel_siginfo_t);
}

void have_FAULT_FLAG_TRIED(void)
{
	EXISTS(FAULT_FLAG_TRIED);
}

void have_FAULT_FLAG_UNSHARE(void)
{
	EXISTS(FAULT_FLAG_UNSHARE);
}

void have_VM_FAULT_COMPLETED(void)
{
	EXISTS(VM_FAULT_COMPLETED);
}

void have_TEXT_POKE(void)
{
	EXISTS(FIX_TEXT_POKE0);
}

void have_TRACEPOINT_LIST(void)
{
	EXISTS(&for_each_kernel_tracepoint);
}

void have_TRACEPOINT_REG_RESULT(struct tracepoint *tracepoint)
{
	HAS_TYPE(tracepoint->regfunc(), int);
}
