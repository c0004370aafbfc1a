// SPDX-License-Identifier: GPL-2.0
/* These faults cannot be tried for, so they go by the release, and the patch announces itself. */
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "capture/perf/hotplug.h"
#include "lib/procfs/procfs.h"

#define PASSING_TIME_US 1000

static bool is_unpatched(const char *from, const char *before)
{
	struct utsname system;

	return !uname(&system) && strverscmp(system.release, from) >= 0 &&
	       strverscmp(system.release, before) < 0 &&
	       !access("/sys/devices/system/cpu/cpu1/online", F_OK) &&
	       !read_number("/sys/module/kernel/parameters/perf_hotplug_safe");
}

bool hotplug_is_a_danger(void)
{
	return is_unpatched("0", "3.6");
}

bool cpu_is_offline(int cpu)
{
	char *text = read_text("/sys/devices/system/cpu/cpu%d/online", cpu);
	bool offline = text && *text == '0';

	free(text);
	return offline;
}

/*
 * An open holds hotplug off. If it ends just as hotplug looks whether it may go on, early 3.18 and
 * 3.19 forget to wake it, and it waits for ever. The end of one open makes it look, so the next
 * must not follow at once.
 */
void let_hotplug_pass(void)
{
	static bool known, forgets;

	forgets = known ? forgets : is_unpatched("3.18", "4");
	known = true;
	if (forgets)
		usleep(PASSING_TIME_US);
}
