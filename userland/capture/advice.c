// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "capture/advice.h"
#include "lib/heap/names.h"
#include "lib/procfs/procfs.h"

/* /sys need not be mounted. */
bool module_is_loaded(void)
{
	char *modules = read_text("/proc/modules");
	bool loaded =
		modules && (starts_with(modules, "armstack ") || strstr(modules, "\narmstack "));

	free(modules);
	return loaded;
}

bool kernel_takes_module(void)
{
	return !access("/proc/modules", F_OK) && !access("/proc/kallsyms", F_OK);
}

const char *module_or(const char *fix)
{
	if (!kernel_takes_module())
		return fix;
	return name_printf("%s%s, or else %s",
			   module_is_loaded() ? "record with --source module" :
						"insmod armstack.ko",
			   geteuid() ? " as root" : "", fix);
}
