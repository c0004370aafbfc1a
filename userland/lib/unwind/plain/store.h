/* SPDX-License-Identifier: MIT */
/*
 * The rules that have been handed in, in memory of a fixed size. A rule belongs to a file, and a
 * process reaches it only through a mapping that has not changed since it was handed in.
 *
 * Walks may share a store. Each function here that changes it needs it alone.
 */
#ifndef UNWIND_STORE_H
#define UNWIND_STORE_H

#include "lib/unwind/plain/lesson.h"

#define UNWIND_MIN_STORE (64u << 10)

struct unwind_store;

/* In zeroed, 8-byte aligned memory. NULL unless size is a power of two from UNWIND_MIN_STORE. */
struct unwind_store *unwind_store_init(void *zeroed_memory, size_t size);

/*
 * False if the lesson is malformed. One that has come too late is ignored. Whatever lessons a
 * store takes, a walk reads only what its page function gives it, and ends.
 */
bool unwind_store_learn(struct unwind_store *store, const struct unwind_lesson *lesson);

/* It counts the changes below. It may be read at any time, and is then never ahead. */
uint32_t unwind_store_epoch(const struct unwind_store *store);

/* The process has new code from start to end. For an exec, give every address. */
void unwind_store_remap(struct unwind_store *store, uint32_t pid, uint32_t start, uint32_t end);

/* A new process has its parent's mappings. */
void unwind_store_fork(struct unwind_store *store, uint32_t parent, uint32_t pid);

#endif
