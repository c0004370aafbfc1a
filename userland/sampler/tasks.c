// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/sys/sys.h"
#include "sampler/tasks.h"

#define BLOCKED_LABEL "\nSigBlk:"

void visit_tasks(void (*visit)(pid_t tid))
{
	static uint64_t entries[PAGE / sizeof(uint64_t)];
	int fd = sys_open("/proc/self/task", O_RDONLY | O_DIRECTORY);
	const struct dirent64 *entry;
	long size;

	if (fd < 0)
		return;
	while ((size = sys_call(SYS_getdents64, fd, entries, sizeof(entries))) > 0) {
		for (long at = 0; at < size; at += entry->d_reclen) {
			entry = (const void *)((const char *)entries + at);
			if (*entry->d_name != '.')
				visit(strtoull(entry->d_name, NULL, 10));
		}
	}
	sys_close(fd);
}

bool task_is_alive(pid_t tid)
{
	return sys_call(SYS_tgkill, sys_getpid(), tid, 0) != -ESRCH;
}

bool task_blocks(pid_t tid, int signal)
{
	static char text[PAGE];
	const char *mask;
	ssize_t size;
	int fd;

	snprintf(text, sizeof(text), "/proc/self/task/%d/status", tid);
	fd = sys_open(text, O_RDONLY);
	size = sys_read(fd, text, sizeof(text) - 1);
	sys_close(fd);
	text[size > 0 ? size : 0] = '\0';
	mask = strstr(text, BLOCKED_LABEL);
	return mask && strtoull(mask + strlen(BLOCKED_LABEL), NULL, 16) & SIGNAL_BIT(signal);
}
