// SPDX-License-Identifier: GPL-2.0
/* Takes the place of dwarf.c in the device's build. */
#include "symbols/source.h"

const bool can_read_dwarf;

size_t source_levels(struct binary *binary __always_unused, uint32_t address __always_unused,
		     struct source_level levels[MAX_SOURCE_LEVELS])
{
	levels[0] = (struct source_level){};
	return 1;
}
