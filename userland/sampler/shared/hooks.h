/* SPDX-License-Identifier: MIT */
/*
 * The functions of the C library that the shared library stands in front of. Each is defined as
 * hook_NAME, with the types that all C libraries agree on, and the build gives it its real name.
 */
#ifndef SAMPLER_HOOKS_H
#define SAMPLER_HOOKS_H

#include "sampler/program.h"

/* Begins its definition, and defines next_NAME(), which gives the function that it hides. */
#define HOOK(type, name, ...)                                           \
	type hook_##name(__VA_ARGS__);                                  \
	static typeof(hook_##name) *next_##name(void)                   \
	{                                                               \
		return CACHED_FUNCTION(hook_##name, #name);             \
	}                                                               \
	/* Early, as the search is not signal-safe. */                  \
	__attribute__((constructor(101))) static void find_##name(void) \
	{                                                               \
		next_##name();                                          \
	}                                                               \
	type hook_##name(__VA_ARGS__)

/* preload.c */

/* The environment has started a recording. */
extern bool follows_threads;
/* The programs that this process runs from now on are not to be sampled. */
void leave_out_children(void);

#endif
