/* SPDX-License-Identifier: GPL-2.0 */
/* What every part of the helper uses: err() and its kin, libiberty, small files. */
#ifndef HEAP_HEAP_H
#define HEAP_HEAP_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <libiberty/splay-tree.h>

#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

#define EXIT_USAGE 2

#define __printf(string, first) __attribute__((format(printf, string, first)))
#define __always_unused __attribute__((unused))

/* Adds a zeroed element to an array on the heap, and evaluates to its address. */
#define APPEND(array, count) \
	((array) = grow_array(array, (count)++, sizeof(*(array))), &(array)[(count) + (size_t)-1])

void *grow_array(void *array, size_t count, size_t element_size);

/* On the heap. libiberty's xasprintf() overruns its buffer on "%llu" where long has 32 bits. */
char *format_text(const char *format, ...) __printf(1, 2);
#pragma GCC poison xasprintf xvasprintf

/* The whole file as a string on the heap, or NULL and errno. It suits /proc and /sys. */
char *read_text(const char *path_format, ...) __printf(1, 2);

/* The argument of an option, or an exit with a message that names the option and the range. */
uint64_t parse_integer(const char *option, const char *text, uint64_t min, uint64_t max);
uint64_t parse_seconds(const char *option, const char *text);

uint64_t monotonic_time(void);

static inline bool starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

#endif
