/* SPDX-License-Identifier: GPL-2.0 */
/* An address -> its inlined functions and source lines, from DWARF. */
#ifndef SYMBOLS_SOURCE_H
#define SYMBOLS_SOURCE_H

#include "symbols/binary.h"

#define MAX_SOURCE_LEVELS 128

/* One function that an address is in. Its strings are names. */
struct source_level {
	const char *function; /* NULL in the outermost, which a symbol names */
	const char *file; /* or NULL, if the line is not known */
	uint32_t line; /* in all but the innermost, that of the inlined call */
};

/* The host's build has dwarf.c. libdw is too large for the device's, which has no_dwarf.c. */
extern const bool can_read_dwarf;

/* Fills in the levels, outermost first, and returns how many there are: one at least. */
size_t source_levels(struct binary *binary, uint32_t address,
		     struct source_level levels[MAX_SOURCE_LEVELS]);

#endif
