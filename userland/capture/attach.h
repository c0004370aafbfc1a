/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that are already running when a recording of some processes begins. */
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

#endif
