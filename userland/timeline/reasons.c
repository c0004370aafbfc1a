// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "timeline/reasons.h"

#define MAX_PATTERNS 28

/*
 * Names from 3.0 to 6.1, less their leading underscores. Compilers inline differently, so each
 * kind of wait is listed by its system call as well as by the function that sleeps.
 */
/* clang-format off */
static const char *const functions[PERFDATA_WAIT_OTHER][MAX_PATTERNS] = {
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
	},
	[PERFDATA_WAIT_FAULT] = {
		"handle_mm_fault", "do_page_fault", "do_translation_fault", "do_DataAbort",
		"do_PrefetchAbort",
	},
	[PERFDATA_WAIT_SLEEP] = {
		"*_nanosleep*", "common_nsleep*", "alarm_timer_nsleep*", "*sys_pause", "*sigsuspend*",
		"*sigtimedwait*", "timerfd_read", "msleep*", "usleep_range*",
	},
	[PERFDATA_WAIT_POLL] = {
		"poll_schedule_timeout*", "do_select", "core_sys_select", "do_sys_poll",
		"do_restart_poll", "ep_poll", "*_epoll_wait", "*_epoll_pwait*",
	},
	[PERFDATA_WAIT_IPC] = {
		"pipe_wait*", "pipe_read", "pipe_write", "fifo_open", "unix_stream_*", "unix_dgram_*",
		"unix_wait_for_peer", "unix_accept", "sk_wait_data", "sk_stream_wait_*",
		"*skb_recv_datagram", "skb_wait_for_more_packets", "sock_alloc_send_*",
		"inet_csk_accept", "inet_stream_connect", "sock_recvmsg*", "binder_*", "*_msgrcv",
		"*_msgsnd", "*_mq_timed*", "wq_sleep", "eventfd_read", "eventfd_ctx_read",
	},
	[PERFDATA_WAIT_CHILD] = {
		"do_wait", "*_wait4", "*_waitid", "wait_for_vfork_done", "sys_vfork",
	},
};

/* ARM EABI numbers. */
static const short syscalls[PERFDATA_WAIT_OTHER][16] = {
	/* flock, futex, semop, semtimedop, semtimedop_time64, futex_time64 */
	[PERFDATA_WAIT_LOCK] = { 143, 240, 298, 312, 420, 422 },
	/* sync, fsync, msync, fdatasync, syncfs */
	[PERFDATA_WAIT_IO] = { 36, 118, 144, 148, 373 },
	/* pause, nanosleep, rt_sigtimedwait, rt_sigsuspend, clock_nanosleep, and for time64 */
	[PERFDATA_WAIT_SLEEP] = { 29, 162, 177, 179, 265, 407, 421 },
	/* select, poll, epoll_wait, pselect6, ppoll, epoll_pwait, and for time64 */
	[PERFDATA_WAIT_POLL] = { 142, 168, 252, 335, 336, 346, 413, 414, 441 },
	/* mq_timedsend and -receive, connect, accept, the sends and recvs, msgsnd, msgrcv, accept4 */
	[PERFDATA_WAIT_IPC] = { 276, 277, 283, 285, 289, 290, 291, 292, 296, 297, 301, 302, 366 },
	/* wait4, vfork, waitid */
	[PERFDATA_WAIT_CHILD] = { 114, 190, 280 },
};

/* read, write, readv, writev, pread64, pwrite64: these wait for whatever the file is. */
static const short file_syscalls[] = { 3, 4, 145, 146, 180, 181, 0 };
/* clang-format on */

/* Most patterns are settled by their first letter, and fnmatch() is slow to start. */
static bool matches(const char *pattern, const char *name)
{
	return (*pattern == '*' || *pattern == *name) && !fnmatch(pattern, name, 0);
}

enum perfdata_wait reason_of_function(const char *name)
{
	char plain[64];

	/* The compiler's copies have names like "do_futex.constprop.0". */
	name += strspn(name, "_");
	snprintf(plain, sizeof(plain), "%.*s", (int)strcspn(name, "."), name);
	for (int reason = 0; reason < PERFDATA_WAIT_OTHER; reason++)
		for (int i = 0; i < MAX_PATTERNS && functions[reason][i]; i++)
			if (matches(functions[reason][i], plain))
				return reason;
	return PERFDATA_WAIT_OTHER;
}

static bool is_among(const short *numbers, int number)
{
	while (*numbers && *numbers != number)
		numbers++;
	return *numbers;
}

enum perfdata_wait reason_of_syscall(const struct machine *machine, pid_t pid, int number,
				     uint32_t first_argument)
{
	struct stat file;

	for (int reason = 0; reason < PERFDATA_WAIT_OTHER; reason++)
		if (is_among(syscalls[reason], number))
			return reason;
	if (!is_among(file_syscalls, number) || !machine->open_file(pid, first_argument, &file))
		return PERFDATA_WAIT_OTHER;
	if (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode))
		return PERFDATA_WAIT_IPC;
	/* The files of /proc and /sys that block are regular too, but have no size. */
	return S_ISBLK(file.st_mode) || (S_ISREG(file.st_mode) && file.st_size) ?
		       PERFDATA_WAIT_IO :
		       PERFDATA_WAIT_OTHER;
}
