// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/scheduler.h"
#include "lib/heap/names.h"
#include "lib/procfs/procfs.h"

static int features_fd = -1;

int move_to_cpu(int cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	return sched_setaffinity(0, sizeof(one), &one);
}

void run_first(void)
{
	struct sched_param lowest = { .sched_priority = 1 };

	/* A control group may grant no real time. */
	if (sched_setscheduler(0, SCHED_FIFO, &lowest))
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}

static bool set_feature(const char *name)
{
	return write(features_fd, name, strlen(name)) > 0;
}

static void queue_wakeups_again(void)
{
	set_feature("TTWU_QUEUE");
}

void keep_wakeups_with_waker(void)
{
	char *path = find_mount("debugfs", "/sched_features");
	char *features = path ? read_text("%s", path) : NULL;

	if (!features) {
		notice("a wake-up from another CPU may show an interrupt as the waker: build the kernel with CONFIG_SCHED_DEBUG");
	} else if (strstr(features, " TTWU_QUEUE")) {
		features_fd = open(path, O_WRONLY | O_CLOEXEC);
		if (set_feature("NO_TTWU_QUEUE"))
			atexit(queue_wakeups_again);
		notice("the scheduler's TTWU_QUEUE hides wakers, so it is off while recording");
	}
	free(features);
	free(path);
}
