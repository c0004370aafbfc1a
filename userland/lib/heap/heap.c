// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "lib/heap/heap.h"

/* The capacity is the count rounded up to a power of two, so nothing needs to store it. */
void *grow_array(void *array, size_t count, size_t element_size)
{
	if (!(count & (count - 1)))
		array = xrealloc(array, (count ? 2 * count : 1) * element_size);
	memset((char *)array + count * element_size, 0, element_size);
	return array;
}

void sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count)
		qsort(array, count, size, compare);
}

char *format_text(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		xmalloc_failed(0);
	va_end(args);
	return text;
}
