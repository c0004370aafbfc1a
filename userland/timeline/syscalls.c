// SPDX-License-Identifier: GPL-2.0
/* What each system call waits for. The numbers are ARM's EABI ones: arch/arm/tools/syscall.tbl. */
#include <errno.h>
#include <sched.h>

#include "timeline/reasons.h"

#define SYSCALL_PAUSE 29
#define SYSCALL_IOCTL 54
#define SYSCALL_CLONE 120

/* The type and number of BINDER_WRITE_READ. Its size differs between binder's two ABIs. */
#define BINDER_WRITE_READ ('b' << 8 | 1)

/* The reason of these depends on the file in the first argument. */
#define BY_FILE PERFDATA_WAIT_NONE

/* open() is in no list: it may wait for a disk, for a FIFO's other end or for a device. */
/* clang-format off */
static const short *const syscalls[PERFDATA_WAIT_OTHER] = {
	[BY_FILE] = (const short[]){
		3, 4, 145, 146, /* read, write, readv, writev */
		180, 181, 361, 362, 392, 393, /* pread64, pwrite64, and their vector forms */
		54, 187, 239, /* ioctl, sendfile, sendfile64 */
		0,
	},
	[PERFDATA_WAIT_LOCK] = (const short[]){
		240, 422, 449, /* futex, futex_time64, futex_waitv */
		143, 55, 221, /* flock, fcntl, fcntl64 */
		298, 312, 420, /* semop, semtimedop, semtimedop_time64 */
		0,
	},
	[PERFDATA_WAIT_IO] = (const short[]){
		36, 118, 144, 148, 341, 373, /* sync, fsync, msync, fdatasync, by range, syncfs */
		92, 93, 193, 194, 352, /* the truncates, fallocate */
		225, 270, 391, /* readahead, fadvise, copy_file_range */
		245, 246, 399, 416, /* io_getevents, io_submit, io_pgetevents and its time64 */
		106, 107, 195, 196, 327, 397, 99, 266, /* the stats of a path, statfs */
		33, 334, 439, 85, 332, 141, 217, 12, /* access, readlink, getdents, chdir */
		9, 330, 83, 331, 14, 324, 39, 323, /* link, symlink, mknod, mkdir */
		10, 328, 40, 38, 329, 382, /* unlink, rmdir, rename */
		15, 94, 333, 198, 207, 212, 325, 269, 348, 412, /* chmod, chown, utimes */
		226, 227, 228, 229, 230, 231, 232, 233, 234, 235, 236, 237, /* extended attributes */
		21, 52, 87, 115, /* mount, umount2, swapon, swapoff */
		0,
	},
	[PERFDATA_WAIT_SLEEP] = (const short[]){
		162, 265, 407, /* nanosleep, clock_nanosleep and its time64 */
		29, 72, 179, 177, 421, /* pause, the sigsuspends, rt_sigtimedwait and its time64 */
		0,
	},
	[PERFDATA_WAIT_POLL] = (const short[]){
		142, 335, 413, 168, 336, 414, /* select and poll, with a signal mask, with time64 */
		252, 346, 441, 426, /* the epoll_waits, io_uring_enter */
		0,
	},
	[PERFDATA_WAIT_IPC] = (const short[]){
		283, 285, 366, /* connect, accept, accept4 */
		289, 290, 296, 374, 291, 292, 297, 365, 417, /* the sends, the recvs */
		301, 302, 276, 277, 418, 419, /* msgsnd, msgrcv, mq_timedsend and -receive */
		340, 342, 343, /* splice, tee, vmsplice: each has a pipe */
		0,
	},
	/* clone3's flags are in memory, but it hardly ever waits without CLONE_VFORK. */
	[PERFDATA_WAIT_CHILD] = (const short[]){
		114, 280, 190, 435, /* wait4, waitid, vfork, clone3 */
		0,
	},
};
/* clang-format on */

static enum perfdata_wait listed_reason(int number)
{
	for (int reason = 0; reason < PERFDATA_WAIT_OTHER; reason++)
		for (const short *at = syscalls[reason]; at && *at; at++)
			if (*at == number)
				return reason;
	return PERFDATA_WAIT_OTHER;
}

static enum perfdata_wait reason_of_file(const struct machine *machine, pid_t pid, uint32_t fd)
{
	struct proc_file file;

	if (!machine->open_file(pid, fd, &file))
		return PERFDATA_WAIT_OTHER;
	if (S_ISFIFO(file.mode) || S_ISSOCK(file.mode) || !strcmp(file.kind, "[eventfd]"))
		return PERFDATA_WAIT_IPC;
	if (!strcmp(file.kind, "[timerfd]") || !strcmp(file.kind, "[signalfd]"))
		return PERFDATA_WAIT_SLEEP;
	/* The files of /proc and /sys that block are regular too, but have no size. */
	if (S_ISBLK(file.mode) || (S_ISREG(file.mode) && file.size))
		return PERFDATA_WAIT_IO;
	return PERFDATA_WAIT_OTHER;
}

enum perfdata_wait reason_of_syscall(const struct machine *machine, pid_t pid, int number,
				     const uint32_t *arguments)
{
	enum perfdata_wait reason = listed_reason(number);

	if (number == SYSCALL_CLONE && (arguments[0] & CLONE_VFORK))
		return PERFDATA_WAIT_CHILD;
	if (number == SYSCALL_IOCTL && (uint16_t)arguments[1] == BINDER_WRITE_READ)
		return PERFDATA_WAIT_IPC;
	/* r0 already holds the result: a signal has ended the call, and stopped the thread. */
	if (arguments[0] == (uint32_t)-EINTR && number != SYSCALL_PAUSE &&
	    reason != PERFDATA_WAIT_CHILD)
		return PERFDATA_WAIT_OTHER;
	return reason == BY_FILE ? reason_of_file(machine, pid, arguments[0]) : reason;
}

enum perfdata_awaits awaits_of_syscall(int number, bool on_lock)
{
	/* clang-format off */
	switch (number) {
	case 298: case 312: case 420: case 449: /* the semops, futex_waitv */
	case 245: case 399: case 416: /* the io_getevents */
		return PERFDATA_AWAITS_CONDITION;
	case SYSCALL_RESTART: /* of a futex wait, only one with a timeout, which mutexes seldom have */
		return on_lock ? PERFDATA_AWAITS_CONDITION : PERFDATA_AWAITS_UNKNOWN;
	default:
		return PERFDATA_AWAITS_UNKNOWN;
	}
	/* clang-format on */
}
