// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "capture/buffers.h"
#include "lib/heap/names.h"
#include "lib/procfs/procfs.h"

void refuse_rings(const struct memory_budget *memory, uint64_t total, bool can_shrink)
{
	errx(1, "cannot record: the rings would take %s, and only %s of memory is free. %s",
	     size_text(total), size_text(memory->free), can_shrink ? "Lower -m" : "Free some more");
}

void tell_rings(const struct memory_budget *memory, uint64_t total, uint32_t for_samples)
{
	notice("%s of memory is free, so the rings take %s, with %s for each CPU's samples",
	       size_text(memory->free), size_text(total), size_text(for_samples));
}

uint64_t missed_faults(void)
{
	return read_number("/sys/module/armstack/parameters/missed");
}

uint64_t tell_missed_faults(uint64_t before)
{
	uint64_t missed = missed_faults() - before;

	if (missed)
		notice("armstack.ko missed %" PRIu64 " events, counted as lost", missed);
	return missed;
}
