// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "capture/kernel_symbols.h"
#include "capture/undo.h"
#include "lib/heap/names.h"
#include "lib/procfs/procfs.h"

#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"
#define ATTEMPTS 3

/* At 1 only a process with CAP_SYSLOG sees addresses, so other users gain nothing meanwhile. */
static bool load_once(struct kallsyms *kallsyms)
{
	unsigned int level = read_number(KPTR_RESTRICT);
	struct undo *lowered = NULL;
	char old_value[16];

	snprintf(old_value, sizeof(old_value), "%u", level);
	if (level > 1)
		lowered = change_setting(KPTR_RESTRICT, "1", old_value);
	kallsyms_load(kallsyms);
	undo_now(lowered);
	return !!lowered;
}

bool kernel_symbols_load(struct kallsyms *kallsyms)
{
	bool lowered = load_once(kallsyms);

	/* Another recorder may have put the setting back while this one was reading. */
	for (int i = 1; i < ATTEMPTS && kallsyms->hidden && !access(KPTR_RESTRICT, W_OK); i++) {
		kallsyms_free(kallsyms);
		lowered |= load_once(kallsyms);
	}
	return lowered;
}

void kernel_symbols_for_recording(struct kallsyms *kallsyms)
{
	if (kernel_symbols_load(kallsyms))
		notice("kernel.kptr_restrict hides the kernel's addresses, so it was 1 while they were read");
	if (!kallsyms->count)
		notice("kernel frames have no names, and wait reasons come from system calls: %s",
		       kallsyms->hidden ? hidden_symbols_fix() :
					  "build the kernel with CONFIG_KALLSYMS");
}

void kernel_symbols_update(struct kallsyms *kallsyms)
{
	if (!kallsyms_is_stale(kallsyms))
		return;
	kallsyms_free(kallsyms);
	kernel_symbols_load(kallsyms);
}

const char *hidden_symbols_fix(void)
{
	if (geteuid())
		return "run as root, or sysctl kernel.kptr_restrict=0";
	return read_number(KPTR_RESTRICT) > 1 ?
		       "sysctl kernel.kptr_restrict=1, which armstack was not allowed to set" :
		       "run with CAP_SYSLOG, or sysctl kernel.kptr_restrict=0";
}
