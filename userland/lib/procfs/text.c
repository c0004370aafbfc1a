// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/procfs/procfs.h"

static char *read_to_end(int fd)
{
	char *text = NULL, *larger;
	size_t size = 0;
	ssize_t got = 0;

	for (size_t capacity = 4096; got >= 0 && (larger = realloc(text, capacity));
	     capacity *= 2) {
		text = larger;
		while (size + 1 < capacity &&
		       (got = read(fd, text + size, capacity - size - 1)) > 0)
			size += got;
		text[size] = '\0';
		if (!got)
			return text;
	}
	free(text);
	return NULL;
}

char *read_text(const char *path_format, ...)
{
	char path[PATH_MAX], *text;
	va_list args;
	int fd;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	text = read_to_end(fd);
	close(fd);
	return text;
}

uint64_t read_number(const char *path)
{
	char *text = read_text("%s", path);
	uint64_t number = text ? strtoull(text, NULL, 10) : 0;

	free(text);
	return number;
}

bool write_setting(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool written = fd >= 0 && write(fd, text, strlen(text)) > 0;

	if (fd >= 0)
		close(fd);
	return written;
}

/* The kernel writes a space as \040. */
char *proc_cut_field(char *field)
{
	char *to = field;

	for (const char *from = field; *from && *from != ' '; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0');
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return field;
}

/* A line is "device point type ...". libarmstack has no getmntent(). */
char *find_mount(const char *type, const char *within)
{
	char *mounts = read_text("/proc/mounts"), *path = NULL;

	for (char *line = mounts, *end; line && !path && (end = strchr(line, '\n'));
	     line = end + 1) {
		const char *point;

		*end = '\0';
		if (strcmp(proc_cut_field(proc_skip_fields(line, 2)), type) != 0)
			continue;
		point = proc_cut_field(proc_skip_fields(line, 1));
		/* Old kernels also list what lies outside a chroot. */
		path = !access(point, F_OK) || errno != ENOENT ? malloc(PATH_MAX) : NULL;
		if (path)
			snprintf(path, PATH_MAX, "%s%s", point, within);
	}
	free(mounts);
	return path;
}
