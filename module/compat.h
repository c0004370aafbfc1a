/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the kernels that the module supports. */
#ifndef ARMSTACK_COMPAT_H
#define ARMSTACK_COMPAT_H

#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/version.h>

#define KERNEL_BEFORE(major, minor) (KERNEL_VERSION(major, minor, 0) > LINUX_VERSION_CODE)

#if !KERNEL_BEFORE(4, 11)
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#endif

#ifndef READ_ONCE
#define READ_ONCE(x) ACCESS_ONCE(x)
#endif

#if KERNEL_BEFORE(4, 17)
#define vm_fault_t unsigned int
#endif

/* Where handle_mm_fault()'s (vma, address, flags) begin: the mm came first until 4.8. */
#if KERNEL_BEFORE(4, 8)
#define HANDLE_MM_FAULT_VMA_ARG 1
#else
#define HANDLE_MM_FAULT_VMA_ARG 0
#endif

/* What __do_user_fault() sends its signal with, and the address that such a call names. */
#if KERNEL_BEFORE(4, 20)
#define FAULT_SIGNAL_FUNCTION "force_sig_info"

static inline bool fault_signal_is_for(const struct pt_regs *call, unsigned long address)
{
	const struct siginfo *info = (const struct siginfo *)call->ARM_r1;

	return info > SEND_SIG_FORCED && (unsigned long)info->si_addr == address;
}
#else
#define FAULT_SIGNAL_FUNCTION "force_sig_fault"

static inline bool fault_signal_is_for(const struct pt_regs *call, unsigned long address)
{
	return call->ARM_r2 == address;
}
#endif

#if KERNEL_BEFORE(5, 7)
static inline bool fault_flags_retried(unsigned int flags)
{
	return !(flags & FAULT_FLAG_ALLOW_RETRY);
}
#else
static inline bool fault_flags_retried(unsigned int flags)
{
	return flags & FAULT_FLAG_TRIED;
}
#endif

/* getrusage() counts every retried fault as major since 5.9, and the events agree with it. */
#if KERNEL_BEFORE(5, 9)
#define VM_FAULT_COUNTS_AS_MAJOR VM_FAULT_MAJOR
#else
#define VM_FAULT_COUNTS_AS_MAJOR (VM_FAULT_MAJOR | VM_FAULT_RETRY)
#endif

/* Until 3.7, a retry cannot be told from a fault that may not be retried. */
#if KERNEL_BEFORE(3, 7) && !defined(FAULT_FLAG_TRIED)
#define FAULT_FLAG_TRIED 0
#endif

#if KERNEL_BEFORE(5, 19)
#define FAULT_FLAG_UNSHARE 0
#endif

#if KERNEL_BEFORE(6, 0)
#define VM_FAULT_COMPLETED 0
#endif

#ifndef MMAP_LOCK_INITIALIZER
#define mmap_read_trylock(mm) down_read_trylock(&(mm)->mmap_sem)
#define mmap_read_unlock(mm) up_read(&(mm)->mmap_sem)
#endif

/* The levels above the PMD are folded on ARM, except for LPAE's PUD. */
static inline pud_t *pud_of(struct mm_struct *mm, unsigned long address)
{
#if KERNEL_BEFORE(4, 11)
	return pud_offset(pgd_offset(mm, address), address);
#else
	return pud_offset(p4d_offset(pgd_offset(mm, address), address), address);
#endif
}

/* Without LPAE, a PMD is a pair of the hardware's entries. */
static inline pmd_t *section_of(pmd_t *pmd, unsigned long address)
{
	return pmd + (address & ~PMD_MASK) / SECTION_SIZE;
}

static inline bool section_is_writable(pmd_t section)
{
#ifdef CONFIG_ARM_LPAE
	return !(pmd_val(section) & BIT(7)); /* AP[2], whose name has changed */
#else
	return (pmd_val(section) & (PMD_SECT_APX | PMD_SECT_AP_WRITE)) == PMD_SECT_AP_WRITE;
#endif
}

/* Kbuild defines this if the source shows it, but a kernel's headers may come without that. */
#ifndef KPROBES_UNPROTECT_TEXT
#define KPROBES_UNPROTECT_TEXT (!KERNEL_BEFORE(3, 19))
#endif

/*
 * The registers that a tracepoint's sample is unwound from. Old kernels leave them zero. Newer ones
 * pair one frame's PC with another's SP, which unwind tables cannot start from.
 */
static __always_inline void fetch_own_regs(struct pt_regs *regs)
{
	memset(regs, 0, sizeof(*regs));
	asm volatile("mov %0, pc\n\tmov %1, sp" : "=r"(regs->ARM_pc), "=r"(regs->ARM_sp));
	regs->ARM_fp = (unsigned long)__builtin_frame_address(0);
	regs->ARM_r7 = regs->ARM_fp;
	regs->ARM_cpsr = SVC_MODE;
}

#define perf_fetch_caller_regs fetch_own_regs

/* What a tracepoint calls for its first listener could not fail until 4.10. */
#if KERNEL_BEFORE(4, 10)
#define TRACEPOINT_REG_TYPE void
#define TRACEPOINT_REG_RESULT(error) ((void)(error))
#else
#define TRACEPOINT_REG_TYPE int
#define TRACEPOINT_REG_RESULT(error) (error)
#endif

#endif
