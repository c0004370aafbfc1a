/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays and strings on the heap, with libiberty. Each exits if memory runs out. */
#ifndef HEAP_HEAP_H
#define HEAP_HEAP_H

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#undef ARRAY_SIZE /* libiberty.h defines it without looking */
#define HAVE_DECL_BASENAME 1
#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <libiberty/splay-tree.h>

#include "lib/basics.h"

/* The exit status for a mistake in the options. */
#define EXIT_USAGE 2

/* Adds a zeroed element to an array on the heap, and evaluates to its address. */
#define APPEND(array, count) \
	((array) = grow_array(array, (count)++, sizeof(*(array))), &(array)[(count) + (size_t)-1])

void *grow_array(void *array, size_t count, size_t element_size);

/* qsort(), for arrays that are NULL when empty. */
void sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *));

/* On the heap. libiberty's xasprintf() overruns its buffer on "%llu" where long has 32 bits. */
char *format_text(const char *format, ...) __printf(1, 2);
#pragma GCC poison xasprintf xvasprintf

#endif
