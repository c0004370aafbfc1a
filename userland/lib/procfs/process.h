/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of processes that began before the recording. See proc(5). */
#ifndef PROCFS_PROCESS_H
#define PROCFS_PROCESS_H

#include <sys/types.h>

#include "lib/perfdata/writer.h"
#include "lib/unwind/unwind.h"

#define COMM_SIZE 16

struct proc_stat {
	char comm[COMM_SIZE];
	char state;
	pid_t parent;
	bool is_kernel_thread;
	uint32_t sp, pc; /* 0 where the kernel does not tell */
};

/* The processes, or with a pid its threads. The array is on the heap. */
size_t proc_list(pid_t pid, pid_t **ids);

bool proc_stat(pid_t pid, pid_t tid, struct proc_stat *stat);
bool proc_parse_stat(const char *text, struct proc_stat *stat);

/* The process of a thread, or 0. */
pid_t proc_process_of(pid_t tid);

/* Reads the next line of a maps file, which it cuts up, and moves *text past it. */
bool proc_next_mapping(char **text, struct perfdata_mapping *mapping, uint64_t *inode);

/* The inode that is mapped there now, if it is under that name; else 0. */
uint64_t proc_inode_of(pid_t pid, const struct perfdata_mapping *mapping);

/* How many bytes could be read. Before 3.2, none of another process. */
size_t proc_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size);

/* Adds a blocked thread's registers to regs. Returns its system call, or -1. */
int proc_syscall(pid_t pid, pid_t tid, struct unwind_regs *regs);

#endif
