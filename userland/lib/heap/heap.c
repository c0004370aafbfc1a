// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#include "lib/heap/heap.h"

/* The capacity is the count rounded up to a power of two, so nothing needs to store it. */
void *grow_array(void *array, size_t count, size_t element_size)
{
	if (!(count & (count - 1)))
		array = xrealloc(array, (count ? 2 * count : 1) * element_size);
	memset((char *)array + count * element_size, 0, element_size);
	return array;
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

char *read_text(const char *path_format, ...)
{
	size_t size = 0, capacity = 4096;
	char path[PATH_MAX], *text;
	int fd, error;
	va_list args;
	ssize_t got;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;

	text = xmalloc(capacity);
	while ((got = read(fd, text + size, capacity - size - 1)) > 0) {
		size += got;
		if (size + 1 == capacity)
			text = xrealloc(text, capacity *= 2);
	}
	error = errno;
	close(fd);
	if (got < 0) {
		free(text);
		errno = error;
		return NULL;
	}
	text[size] = '\0';
	return text;
}

uint64_t parse_integer(const char *option, const char *text, uint64_t min, uint64_t max)
{
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || value < min || value > max)
		errx(EXIT_USAGE,
		     "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option,
		     min, max, text);
	return value;
}

uint64_t parse_seconds(const char *option, const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end || !(seconds >= 0 && seconds <= 1e9))
		errx(EXIT_USAGE, "%s takes a number of seconds, such as 2.5, not '%s'", option,
		     text);
	return seconds * NSEC_PER_SEC;
}

uint64_t monotonic_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
