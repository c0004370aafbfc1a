// SPDX-License-Identifier: GPL-2.0
/* The reason of every system call, by its name in the kernel's own table. */
#include <errno.h>
#include <fnmatch.h>
#include <sched.h>
#include <signal.h>

#include "timeline/reasons.h"

#include <kselftest.h>

/* The descriptors of the made-up machine. */
static const struct {
	struct proc_file file;
	enum perfdata_wait reason;
} files[] = {
	{ { S_IFIFO, 0, "" }, PERFDATA_WAIT_IPC },
	{ { S_IFSOCK, 0, "" }, PERFDATA_WAIT_IPC },
	{ { S_IFREG, 1, "" }, PERFDATA_WAIT_IO },
	{ { S_IFBLK, 0, "" }, PERFDATA_WAIT_IO },
	{ { S_IFREG, 0, "" }, PERFDATA_WAIT_OTHER }, /* as /proc/kmsg is */
	{ { S_IFCHR, 0, "" }, PERFDATA_WAIT_OTHER },
	{ { 0, 0, "[eventfd]" }, PERFDATA_WAIT_IPC },
	{ { 0, 0, "[timerfd]" }, PERFDATA_WAIT_SLEEP },
	{ { 0, 0, "[signalfd]" }, PERFDATA_WAIT_SLEEP },
	{ { 0, 0, "inotify" }, PERFDATA_WAIT_OTHER },
};

#define FD_CLOSED 99
#define BY_FILE PERFDATA_WAIT_NONE

/* Every call that is not here has no reason. */
static const char *const names[PERFDATA_WAIT_OTHER] = {
	[BY_FILE] = "?(p)@(read|write)?(v|v2|64)|ioctl|sendfile?(64)",
	[PERFDATA_WAIT_LOCK] = "futex*|flock|fcntl?(64)|semop|semtimedop*",
	[PERFDATA_WAIT_IO] =
		"?(f|m|fdata)sync|syncfs|*sync_file_range|*truncate*|fallocate|readahead|*fadvise*|copy_file_range|io_*getevents*|io_submit|?(l)stat?(64)|fstatat64|statx|statfs*|*access*|readlink*|getdents*|chdir|?(un|sym)link?(at)|mknod*|mkdir*|rmdir|rename*|*chmod*|*chown@(32|at)|utime@(s|nsat*)|*xattr|mount|umount2|swapo*",
	[PERFDATA_WAIT_SLEEP] = "*nanosleep*|pause|*sigsuspend|rt_sigtimedwait*",
	[PERFDATA_WAIT_POLL] = "*select*|?(p)poll*|epoll_*wait*|io_uring_enter",
	[PERFDATA_WAIT_IPC] =
		"connect|accept*|send?(to|msg|mmsg)|recv*|msgsnd|msgrcv|mq_timed*|*splice|tee",
	[PERFDATA_WAIT_CHILD] = "wait4|waitid|vfork|clone3",
};

static bool open_file(pid_t pid __always_unused, uint32_t fd, struct proc_file *file)
{
	if (fd < ARRAY_SIZE(files))
		*file = files[fd].file;
	return fd < ARRAY_SIZE(files);
}

static enum perfdata_wait reason_of(int number, uint32_t first, uint32_t second)
{
	static const struct machine machine = { .open_file = open_file };

	return reason_of_syscall(&machine, 1, number, (uint32_t[]){ first, second });
}

static enum perfdata_wait reason_by_name(const char *name)
{
	for (int reason = 0; reason < PERFDATA_WAIT_OTHER; reason++) {
		char pattern[512];

		snprintf(pattern, sizeof(pattern), "@(%s)", names[reason] ?: "");
		if (!fnmatch(pattern, name, FNM_EXTMATCH))
			return reason;
	}
	return PERFDATA_WAIT_OTHER;
}

static bool has_its_reason(int number, const char *name)
{
	enum perfdata_wait wanted = reason_by_name(name);
	bool right = reason_of(number, FD_CLOSED, 0) == (wanted ?: PERFDATA_WAIT_OTHER);

	for (uint32_t fd = 0; fd < ARRAY_SIZE(files); fd++)
		right &= reason_of(number, fd, 0) == (wanted ?: files[fd].reason);
	if (!right)
		ksft_print_msg("%s (%d) does not have the reason %d\n", name, number, wanted);
	return right;
}

/* Each line is "number abi name entry". */
static bool every_call_has_its_reason(void)
{
	char *table = read_text("%s/arch/arm/tools/syscall.tbl", getenv("LINUX_SRC")),
	     *rest = table;
	int count = 0, wrong = 0;

	for (char *line; (line = strsep(&rest, "\n"));) {
		char abi[16], name[64];
		int number;

		if (sscanf(line, "%d %15s %63s", &number, abi, name) != 3 || !strcmp(abi, "oabi"))
			continue;
		count++;
		wrong += !has_its_reason(number, name);
	}
	free(table);
	ksft_print_msg("%d system calls\n", count);
	return count > 350 && !wrong;
}

static bool clone_waits_for_a_child_only_as_vfork(void)
{
	return reason_of(120, CLONE_VM | CLONE_VFORK | SIGCHLD, 0) == PERFDATA_WAIT_CHILD &&
	       reason_of(120, CLONE_VM | CLONE_THREAD, 0) == PERFDATA_WAIT_OTHER;
}

static bool binder_is_ipc_in_both_of_its_abis(void)
{
	return reason_of(54, FD_CLOSED, 0xc0186201) == PERFDATA_WAIT_IPC &&
	       reason_of(54, FD_CLOSED, 0xc0306201) == PERFDATA_WAIT_IPC;
}

/* pause() has no argument, so r0 may hold anything; wait4() takes a process group. */
static bool interrupted_call_is_over(void)
{
	return reason_of(252, -EINTR, 0) == PERFDATA_WAIT_OTHER &&
	       reason_of(29, -EINTR, 0) == PERFDATA_WAIT_SLEEP &&
	       reason_of(114, -EINTR, 0) == PERFDATA_WAIT_CHILD;
}

#define RUN(test) ksft_test_result(test(), #test "\n")

int main(void)
{
	ksft_print_header();
	ksft_set_plan(4);
	RUN(every_call_has_its_reason);
	RUN(clone_waits_for_a_child_only_as_vfork);
	RUN(binder_is_ipc_in_both_of_its_abis);
	RUN(interrupted_call_is_over);
	ksft_finished();
}
