/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that the kprobes are on. */
#ifndef ARMSTACK_COMPAT_FAULTS_H
#define ARMSTACK_COMPAT_FAULTS_H

#include <linux/ptrace.h>

#include "memory.h"
#include "tasks.h"

#ifndef HAVE_VM_FAULT_T
#define vm_fault_t unsigned int
#endif

/* Where handle_mm_fault()'s (vma, address, flags) begin. */
#ifdef HAVE_FAULT_WITH_MM
#define HANDLE_MM_FAULT_VMA_ARG 1
#else
#define HANDLE_MM_FAULT_VMA_ARG 0
#endif

/* What __do_user_fault() sends its signal with, and the address that such a call names. */
#ifdef HAVE_KERNEL_SIGINFO
#define FAULT_SIGNAL_FUNCTION "force_sig_fault"

static inline bool fault_signal_is_for(const struct pt_regs *call, unsigned long address)
{
	return call->ARM_r2 == address;
}
#else
#define FAULT_SIGNAL_FUNCTION "force_sig_info"

static inline bool fault_signal_is_for(const struct pt_regs *call, unsigned long address)
{
	const struct siginfo *info = (const struct siginfo *)call->ARM_r1;

	return info > SEND_SIG_FORCED && (unsigned long)info->si_addr == address;
}
#endif

/* Without the flag, a retry cannot be told from a fault that may not be retried. */
#ifndef HAVE_FAULT_FLAG_TRIED
#define FAULT_FLAG_TRIED 0
#endif

/* FAULT_FLAG_DEFAULT came with retries that may be repeated. */
static inline bool fault_flags_retried(unsigned int flags)
{
#ifdef FAULT_FLAG_DEFAULT
	return flags & FAULT_FLAG_TRIED;
#else
	return !(flags & FAULT_FLAG_ALLOW_RETRY);
#endif
}

/* Where handle_mm_fault() does the counting, getrusage() takes every retried fault as major. */
#ifdef HAVE_FAULT_WITH_REGS
#define VM_FAULT_COUNTS_AS_MAJOR (VM_FAULT_MAJOR | VM_FAULT_RETRY)
#else
#define VM_FAULT_COUNTS_AS_MAJOR VM_FAULT_MAJOR
#endif

#ifndef HAVE_FAULT_FLAG_UNSHARE
#define FAULT_FLAG_UNSHARE 0
#endif

#ifndef HAVE_VM_FAULT_COMPLETED
#define VM_FAULT_COMPLETED 0
#endif

/* Kbuild defines this if the source shows it, but a kernel's headers may come without that. */
#ifndef KPROBES_UNPROTECT_TEXT
#ifdef HAVE_TEXT_POKE
#define KPROBES_UNPROTECT_TEXT 1
#else
#define KPROBES_UNPROTECT_TEXT 0
#endif
#endif

#endif
