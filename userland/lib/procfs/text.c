// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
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

char *find_mount(const char *type, const char *within)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	char line[PATH_MAX], *path = NULL;
	struct mntent mount;

	if (!mounts)
		return NULL;
	/* Old kernels also list what lies outside a chroot. */
	while (!path && getmntent_r(mounts, &mount, line, sizeof(line)))
		if (!strcmp(mount.mnt_type, type) &&
		    (!access(mount.mnt_dir, F_OK) || errno != ENOENT) &&
		    asprintf(&path, "%s%s", mount.mnt_dir, within) < 0)
			path = NULL;
	endmntent(mounts);
	return path;
}
