/* SPDX-License-Identifier: MIT */
/*
 * The little that the library asks of the program's own C library, whichever that is. The archive
 * links with it, in linked.c. The shared library can name none, so lookup.c searches what is loaded.
 */
#ifndef SAMPLER_PROGRAM_H
#define SAMPLER_PROGRAM_H

#include <link.h>

#include "lib/basics.h"

/* The program may lack those that are marked so. */
#define PROGRAM_FUNCTIONS(NEEDED, OPTIONAL) \
	NEEDED(pthread_key_create)          \
	NEEDED(pthread_setspecific)         \
	NEEDED(pthread_self)                \
	NEEDED(pthread_getattr_np)          \
	NEEDED(pthread_attr_getstack)       \
	NEEDED(pthread_attr_destroy)        \
	NEEDED(pthread_atfork)              \
	OPTIONAL(__register_atfork)         \
	OPTIONAL(pthread_setcancelstate)    \
	OPTIONAL(__libc_current_sigrtmin)   \
	OPTIONAL(dl_iterate_phdr)           \
	OPTIONAL(getauxval)

/* One of those, or with lookup.c any other: the definition that ours hides. Else NULL. */
void *program_function(const char *name);

/* With the type that glibc's headers give it. Each of them has that type in every C library. */
#define PROGRAM_FUNCTION(name) ((typeof(name) *)program_function(#name))

/* The same, looked up until it has been found once. */
#define CACHED_FUNCTION(type, name)                                            \
	({                                                                     \
		static void *found_;                                           \
		(typeof(type) *)(found_ ?: (found_ = program_function(name))); \
	})

/* The types of some that glibc's headers do not declare. */
int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
		      void *file);
int __cxa_atexit(void (*function)(void *), void *argument, void *file);

/* From now on the program will call the library, so it must stay until exit, and be told of that. */
void program_keep_library(void);

/* These two are only in the shared library. */

/* The first definition, which may be the program's own copy. */
void *program_variable(const char *name);
/* Opens this library once more, so that no dlclose() unloads it. Before Android 4.2 it cannot. */
void program_reopen_library(void);

#endif
