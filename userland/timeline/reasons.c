// SPDX-License-Identifier: GPL-2.0
/* What each kernel function waits for. */
#include <fnmatch.h>

#include "timeline/reasons.h"

#define MAX_PATTERNS 32

/*
 * Names from 3.0 to 6.1, less their leading underscores. Compilers inline differently, so each
 * kind of wait is listed by its system call as well as by the function that sleeps.
 */
/* clang-format off */
static const char *const functions[WAIT_UNRELATED + 1][MAX_PATTERNS] = {
	[PERFDATA_WAIT_RUNNABLE] = {
		"preempt_schedule*", "cond_resched", "*_sched_yield", "work_resched",
	},
	[PERFDATA_WAIT_LOCK] = {
		"futex_wait*", "futex_lock_pi*", "do_futex", "*_futex", "*_futex_time32",
		"mutex_lock*", "rt_mutex_*lock*", "rwsem_down_*", "down", "down_*",
		"percpu_rwsem_wait", "*_flock", "*lock_file_wait", "*lock_inode_wait",
		"fcntl_setlk*", "do_lock_file_wait", "*_semtimedop*", "*_semop",
	},
	[PERFDATA_WAIT_IO] = {
		"io_schedule*", "sleep_on_page*", "sleep_on_buffer", "wait_on_page_*",
		"folio_wait_*", "lock_page*", "wait_on_buffer", "lock_buffer", "bit_wait_io*",
		"*wait_for_completion_io*", "submit_bio_wait", "get_request*", "blk_*", "mmc_wait_*",
		"mmc_claim_host", "*congestion_wait", "balance_dirty_pages*", "*log_wait_commit",
		"wb_wait_for_completion", "sync_inodes_sb", "writeback_inodes_sb*", "vfs_fsync*",
		"sys_sync", "inode_dio_wait", "dio_await_*", "nfs_wait_*", "request_wait_answer",
		"read_events",
	},
	[PERFDATA_WAIT_FAULT] = {
		"handle_mm_fault", "do_page_fault", "do_translation_fault", "do_DataAbort",
		"do_PrefetchAbort",
	},
	[PERFDATA_WAIT_SLEEP] = {
		"*_nanosleep*", "common_nsleep*", "alarm_timer_nsleep*", "*sys_pause", "*sigsuspend*",
		"*sigtimedwait*", "timerfd_read*", "signalfd_*", "msleep*", "usleep_range*",
	},
	[PERFDATA_WAIT_POLL] = {
		"poll_schedule_timeout*", "do_select", "core_sys_select", "do_sys_poll",
		"do_restart_poll", "ep_poll", "*_epoll_wait", "*_epoll_pwait*", "io_cqring_wait",
	},
	[PERFDATA_WAIT_IPC] = {
		"pipe_wait*", "pipe_read", "pipe_write", "fifo_open", "unix_stream_*", "unix_dgram_*",
		"unix_wait_for_peer", "unix_accept", "sk_wait_data", "sk_stream_wait_*",
		"*skb_recv_datagram", "skb_wait_for_more_packets", "sock_alloc_send_*",
		"inet_csk_accept", "inet_stream_connect", "sock_recvmsg*", "binder_*", "*_msgrcv",
		"*_msgsnd", "*_mq_timed*", "wq_sleep", "eventfd_read", "eventfd_ctx_read",
		"eventfd_write", "sock_sendmsg*",
	},
	[PERFDATA_WAIT_CHILD] = {
		"do_wait", "*_wait4", "*_waitid", "wait_for_vfork_done", "sys_vfork", "do_fork",
		"kernel_clone",
	},
	[WAIT_UNRELATED] = {
		"do_signal_stop", "ptrace_stop", "get_signal*", "refrigerator", "copy_process",
	},
};
/* clang-format on */

/* fnmatch() is slow, so the name must first have the letters that the pattern starts with. */
static bool matches(const char *pattern, const char *name)
{
	const char *found = name;

	if (*pattern != '*')
		return *pattern == *name && !fnmatch(pattern, name, 0);
	for (const char *letter = pattern + 1; *letter && *letter != '*'; letter++, found++) {
		while (*found && *found != *letter)
			found++;
		if (!*found)
			return false;
	}
	return !fnmatch(pattern, name, 0);
}

enum perfdata_wait reason_of_function(const char *name)
{
	char plain[64];

	/* The compiler's copies have names like "do_futex.constprop.0". */
	name += strspn(name, "_");
	snprintf(plain, sizeof(plain), "%.*s", (int)strcspn(name, "."), name);
	for (int reason = 0; reason <= WAIT_UNRELATED; reason++)
		for (int i = 0; i < MAX_PATTERNS && functions[reason][i]; i++)
			if (matches(functions[reason][i], plain))
				return reason;
	return PERFDATA_WAIT_OTHER;
}
