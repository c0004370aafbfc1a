// SPDX-License-Identifier: MIT
#include "lib/sys/sys.h"
#include "sampler/labels.h"
#include "sampler/recording.h"

static void write_marker(const char *name, uint64_t start, uint64_t end)
{
	struct perfdata_marker marker = { recording.pid, sys_gettid(), start, end };
	char text[ARMSTACK_MAX_NAME + 1];
	size_t length = name_length(name);

	memcpy(text, name, length);
	text[length] = '\0';
	RECORDING_WRITE(PERFDATA_MARKER, .text = text, .marker = &marker);
}

void armstack_mark_interval(const char *name, uint64_t start, uint64_t end)
{
	uint64_t mask;

	if (!load_acquire(&recording.active))
		return;
	mask = block_signals_but(recording.signal);
	if (recording_enter()) {
		write_marker(name ? name : "", start, end > start ? end : start);
		recording_leave();
	}
	change_signal_mask(SIG_SETMASK, mask);
}

void armstack_mark(const char *name)
{
	uint64_t now;

	if (!load_acquire(&recording.active))
		return;
	now = armstack_now();
	armstack_mark_interval(name, now, now);
}
