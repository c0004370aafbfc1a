/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What tells one build of an ARM ELF file from another, and survives strip. */
#ifndef ELF_IDENTITY_H
#define ELF_IDENTITY_H

#include <elf.h>

#include "lib/perfdata/writer.h"

/*
 * Adds what one segment shows to an id that started zeroed. Call it for every program header,
 * in order, with the segment's p_filesz bytes from the file or from memory.
 */
void perfdata_identify(struct perfdata_file_id *id, const Elf32_Phdr *segment, const void *bytes);

#endif
