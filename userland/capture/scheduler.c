// SPDX-License-Identifier: GPL-2.0
#include <sched.h>

#include "capture/scheduler.h"
#include "capture/undo.h"
#include "lib/heap/names.h"
#include "lib/procfs/procfs.h"

int move_to_cpu(int cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	return sched_setaffinity(0, sizeof(one), &one);
}

void keep_wakeups_with_waker(void)
{
	char *path = find_mount("debugfs", "/sched_features");
	char *features = path ? read_text("%s", path) : NULL;

	if (!features) {
		notice("a wake-up from another CPU may show an interrupt as the waker: build the kernel with CONFIG_SCHED_DEBUG");
	} else if (strstr(features, " TTWU_QUEUE") || is_changed_by_another(path)) {
		if (change_setting(path, "NO_TTWU_QUEUE", "TTWU_QUEUE"))
			notice("the scheduler's TTWU_QUEUE hides wakers, so it is off while recording");
		else
			notice("a wake-up from another CPU may show an interrupt as the waker: TTWU_QUEUE could not be turned off in %s",
			       path);
	}
	free(features);
	free(path);
}
