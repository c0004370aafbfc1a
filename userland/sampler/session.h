/* SPDX-License-Identifier: MIT */
/* Starting and stopping. */
#ifndef SAMPLER_SESSION_H
#define SAMPLER_SESSION_H

#include <stdbool.h>
#include <sys/types.h>

#include "sampler/armstack.h"

/* armstack_start(). If the file has been joined, it is not begun again. */
int session_start(const struct armstack_options *options, bool has_joined);
/* As exit() does. */
void session_end(void);

/* What can be done of armstack_stop() just before _exit(). Signal-safe. */
void session_abandon(void);
/* Ends this process's part, with a notice. The library then makes no system call of its own again. */
void session_seal(const char *notice);

/* Whether this process is recording. The child of a vfork() or of a raw clone() is not. */
bool session_is_recording(void);

/* While this is set, samples now and then call the function, which adopts the threads that are new. */
extern bool looks_for_threads;
void session_look_for_threads(void);

/* options.c: checks what was given, which may be NULL, and fills in the defaults. */
int options_resolve(struct armstack_options *options, const struct armstack_options *given);

#endif
