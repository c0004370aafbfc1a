/* SPDX-License-Identifier: GPL-2.0 */
/* The files that were fetched from devices, each in a folder that is named for its build. */
#ifndef SYMBOLS_CACHE_H
#define SYMBOLS_CACHE_H

#include "symbols/binary.h"

/* Where the cache would have the file, on the heap. NULL if the recording does not identify it. */
char *cache_path(const struct binary *binary);

/*
 * Unless the cache has the file, gets it from that path on the device and checks its build. Both
 * this and get() return NULL, or why they failed.
 */
const char *cache_add(const struct binary *binary, const char *path,
		      const char *(*get)(const char *path, int fd), bool *is_new);

#endif
