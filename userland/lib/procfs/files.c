// SPDX-License-Identifier: GPL-2.0
/* The names of open files. */
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/heap/table.h"
#include "lib/procfs/procfs.h"

#define MOUNTS_LAST NSEC_PER_SEC

struct mount {
	struct key key;
	char *point;
	uint64_t read_at;
};

struct waited_file proc_waited_file(pid_t pid, uint32_t fd)
{
	static char target[PATH_MAX];
	struct waited_file file = { .path = target };
	struct stat status;
	char link[48];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/%d/fd/%u", pid, fd);
	if (stat(link, &status))
		return file;
	file.object = object_of_file(status.st_mode, status.st_ino);
	if (file.object.type == PERFDATA_OBJECT_SOCKET)
		return file;
	length = readlink(link, target, sizeof(target) - 1);
	target[length > 0 ? length : 0] = '\0';
	if (length <= 0)
		file.object.type = PERFDATA_OBJECT_NONE;
	else if (*target == '/') /* perhaps a named pipe */
		file.object = (struct perfdata_object){ PERFDATA_OBJECT_PATH, 0 };
	if (starts_with(target, "anon_inode:"))
		file.path += strlen("anon_inode:");
	return file;
}

/* A line is "id parent major:minor root point ...". */
static char *find_mount_point(uint32_t device)
{
	char *text = read_text("/proc/self/mountinfo"), *point = NULL;
	char *wanted = format_text("%u:%u / ", major(device), minor(device));

	for (char *rest = text, *line; !point && (line = strsep(&rest, "\n"));)
		if (starts_with(proc_skip_fields(line, 2), wanted))
			point = xstrdup(proc_cut_field(proc_skip_fields(line, 4)));
	free(wanted);
	free(text);
	return point;
}

const char *proc_mount_point(uint32_t device)
{
	static struct table mounts;
	struct mount *mount = table_get(&mounts, device, 0, sizeof(*mount));
	uint64_t now = clock_time(CLOCK_MONOTONIC_COARSE);

	if (!mount->read_at || now - mount->read_at > MOUNTS_LAST) {
		free(mount->point);
		mount->point = find_mount_point(device);
		mount->read_at = now;
	}
	return mount->point;
}
