/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of an ELF file, by section and by link-time address. The file may be damaged. */
#ifndef SYMBOLS_CONTENTS_H
#define SYMBOLS_CONTENTS_H

#include "lib/unwind/code.h"
#include "symbols/binary.h"

/* The first section of that type or name, or NULL. The file may be NULL too. */
Elf_Scn *find_section(Elf *elf, uint32_t type);
Elf_Scn *section_named(Elf *elf, const char *name);

/* The loaded segment that holds an address. It is empty if the file has no bytes there. */
struct unwind_range segment_at(const struct binary *binary, uint32_t address);

/* NULL unless a string that is not empty begins and ends in the range. */
const char *string_at(const struct unwind_range *range, uint32_t address);

#endif
