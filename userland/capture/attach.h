/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that are already running when the recording of a process begins. */
#ifndef CAPTURE_ATTACH_H
#define CAPTURE_ATTACH_H

#include "capture/source.h"

/*
 * Calls watch() once for each thread of the request's processes and their descendants, and lists
 * them in the source. watch() returns 0 or an errno, which is ESRCH if the thread has gone. Exits
 * if a process that was asked for cannot be watched.
 */
void attach_to_processes(struct source *source, const struct source_request *request,
			 int (*watch)(struct source *source, struct thread_id id));

/*
 * The same for one more process, once the source has started: its list then has only the new
 * threads. Returns 0, or the errno for which some of the process's own are missing.
 */
int attach_to_another(struct source *source, const struct source_ops *ops, pid_t pid);

/* What to tell the user of that errno. */
const char *attach_refusal(pid_t pid, int error);

#endif
