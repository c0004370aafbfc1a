/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Looks out for processes that take one of some names. Old kernels announce neither a new process
 * nor a new name, so it polls /proc: often while a name has no process, and seldom otherwise.
 */
#ifndef CAPTURE_LOOKOUT_H
#define CAPTURE_LOOKOUT_H

#include <sys/types.h>

#include "lib/basics.h"

struct lookout_setup {
	char *const *names;
	size_t nr_names;
	/* Is told of each process once. The first poll finds those that are already running. */
	void (*found)(void *context, pid_t pid, const char *name);
	/* Whether one that was found is still there. */
	bool (*is_running)(void *context, pid_t pid);
	void *context;
};

struct lookout *lookout_new(const struct lookout_setup *setup);

/* Returns how soon it should be called again. A call before that costs next to nothing. */
uint64_t lookout_poll(struct lookout *lookout, uint64_t now);

#endif
