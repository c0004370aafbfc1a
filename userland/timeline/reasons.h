/* SPDX-License-Identifier: GPL-2.0 */
/* Why a thread waits, with no help from tracepoints. */
#ifndef TIMELINE_REASONS_H
#define TIMELINE_REASONS_H

#include "timeline/timeline.h"

/* A wait that is not what the system call itself waits for, such as a stop. It becomes "other". */
#define WAIT_UNRELATED PERFDATA_NR_WAITS

/* reasons.c */

/* What a kernel function says of a wait below it; PERFDATA_WAIT_OTHER if nothing. */
enum perfdata_wait reason_of_function(const char *name);

/*
 * Going outward: the innermost function that says anything decides, but a fault always does. A lock
 * that is taken for I/O, as in a disk's driver, is part of that I/O.
 */
static inline enum perfdata_wait outer_reason(enum perfdata_wait inner, enum perfdata_wait outer)
{
	if (outer == PERFDATA_WAIT_FAULT || inner == PERFDATA_WAIT_NONE ||
	    (outer == PERFDATA_WAIT_IO && inner == PERFDATA_WAIT_LOCK))
		return outer;
	return inner == PERFDATA_WAIT_OTHER && outer != PERFDATA_WAIT_NONE ? outer : inner;
}

/* syscalls.c */

/* With this, the kernel goes on with a sleep, poll or futex wait that a stop had interrupted. */
#define SYSCALL_RESTART 0

/* For when the kernel frames have no names, or say nothing. The arguments are r0 and r1. */
enum perfdata_wait reason_of_syscall(const struct machine *machine, pid_t pid, int number,
				     const uint32_t *arguments);

/* Of a call that has neither one descriptor nor one futex, and whose reason is a lock or is not. */
enum perfdata_awaits awaits_of_syscall(int number, bool on_lock);

#endif
