/* SPDX-License-Identifier: GPL-2.0 */
/* Running processes and threads, found by the names that users know them by. */
#ifndef CAPTURE_NAMED_H
#define CAPTURE_NAMED_H

#include "lib/procfs/procfs.h"

struct process_names {
	char comm[16];
	char arguments[512]; /* as proc_arguments() gives them */
	bool is_kernel_thread;
};

/* False if it has ended, or is the recorder or one of its guards. */
bool read_process_names(pid_t pid, struct process_names *names);

/* By its short name, its program, its script or its Android package. */
bool process_is_called(const struct process_names *names, const char *name);

/* Exits, listing the near names, unless some process is called so. */
void need_process_called(const char *name);

/* Appends the threads with that name to an array on the heap. Exits likewise if there is none. */
void find_threads_called(const char *name, pid_t **tids, size_t *count);

#endif
