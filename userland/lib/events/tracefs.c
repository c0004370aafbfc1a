// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <mntent.h>
#include <unistd.h>

#include "lib/events/tracefs.h"
#include "lib/heap/heap.h"

char *find_mount(const char *type)
{
	FILE *mounts = setmntent("/proc/mounts", "r");
	struct mntent *mount;
	char *path = NULL;

	if (!mounts)
		return NULL;
	/* Old kernels also list what lies outside a chroot. */
	while (!path && (mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, type) &&
		    (!access(mount->mnt_dir, F_OK) || errno != ENOENT))
			path = xstrdup(mount->mnt_dir);
	endmntent(mounts);
	return path;
}

static const char *events_folder(void)
{
	static char *folder;
	char *mount;

	if (folder)
		return folder;
	mount = find_mount("tracefs");
	if (mount) {
		folder = concat(mount, "/events", NULL);
	} else {
		mount = find_mount("debugfs");
		folder = mount ? concat(mount, "/tracing/events", NULL) : NULL;
	}
	free(mount);
	return folder;
}

char *read_events_file(const char *name)
{
	return events_folder() ? read_text("%s/%s", events_folder(), name) : NULL;
}

static const char *why_unavailable(void)
{
	if (!events_folder())
		return "mount -t debugfs none /sys/kernel/debug (it needs CONFIG_DEBUG_FS)";
	if (errno == EACCES || errno == EPERM)
		return "run as root: only root can read the tracepoints' formats";
	if (access(events_folder(), F_OK))
		return "build the kernel with CONFIG_FTRACE and CONFIG_ENABLE_DEFAULT_TRACERS";
	return "this kernel has no such tracepoint: see tracing/available_events";
}

const char *find_tracepoint(const char *name, struct tracepoint *tracepoint)
{
	char *path = concat(name, "/format", NULL), *colon = strchr(path, ':');
	const char *id;

	if (colon)
		*colon = '/';
	tracepoint->format = read_events_file(path);
	free(path);
	if (!tracepoint->format)
		return why_unavailable();

	id = strstr(tracepoint->format, "\nID: ");
	tracepoint->id = id ? strtoull(id + strlen("\nID: "), NULL, 10) : 0;
	return id ? NULL : "its format file gives no ID";
}

/* sched_wakeup may fire on the woken thread's CPU, in an interrupt. sched_waking came in 4.3. */
const char *find_wakeup_tracepoint(struct tracepoint *tracepoint, bool *in_waker)
{
	*in_waker = !find_tracepoint("sched:sched_waking", tracepoint);
	return *in_waker ? NULL : find_tracepoint("sched:sched_wakeup", tracepoint);
}
