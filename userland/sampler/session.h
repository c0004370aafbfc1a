/* SPDX-License-Identifier: MIT */
/* Starting and stopping, and the list of registered threads. */
#ifndef SAMPLER_SESSION_H
#define SAMPLER_SESSION_H

#include <stdbool.h>
#include <sys/types.h>

#include "sampler/armstack.h"

/* armstack_start(). With an owner, it appends to the file begun by that process. */
int session_start(const struct armstack_options *options, pid_t owner);

/* What can be done of armstack_stop() just before _exit(). Signal-safe. */
void session_abandon(void);

/* options.c: checks what was given, which may be NULL, and fills in the defaults. */
int options_resolve(struct armstack_options *options, const struct armstack_options *given);

/* preload.c, in the shared library only: the environment started a recording. */
extern bool follow_threads;

#endif
