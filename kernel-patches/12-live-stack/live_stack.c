// SPDX-License-Identifier: GPL-2.0
/* Finds the end of the stack in use, without a lock. Included by core.c. */

#include <linux/moduleparam.h>

#ifndef perf_arch_user_tls
#define perf_arch_user_tls() 0
#endif

static bool perf_live_stack __read_mostly = true;
core_param(perf_live_stack, perf_live_stack, bool, 0644);

/* The bytes above @sp, a user address, that can hold frames. */
static unsigned long perf_live_stack_size(unsigned long sp)
{
	unsigned long tls = perf_arch_user_tls();
	unsigned long end = TASK_SIZE;

	if (!perf_live_stack || !current->mm)
		return end - sp;

	/* The vectors above the first SP show an unwinder where it is. */
	if (sp <= current->mm->start_stack)
		end = max(current->mm->start_stack, current->mm->arg_start);
	/* Old bionic has the main thread's TLS among its frames. */
	if (sp < tls && tls < end && !thread_group_leader(current))
		end = tls;

	/* Keep records aligned, and dumps from being empty. */
	end = sp + round_down(end - sp, sizeof(u64)) + sizeof(u64);
	return min_t(unsigned long, end, TASK_SIZE) - sp;
}
