/* SPDX-License-Identifier: GPL-2.0 */
/* The emulated process's mappings, in the form that the unwinder asks for. */
#ifndef ORACLE_LAYOUT_H
#define ORACLE_LAYOUT_H

#include "lib/unwind/unwind.h"

extern struct unwind_space layout_space;

/* The guest is about to map, unmap or protect something. */
void layout_changed(uint32_t start, uint32_t size, bool unmapped);

/* From sp to the end of its mapping, or limit bytes. */
struct unwind_range layout_stack(uint32_t sp, uint32_t limit);

/* The file that holds an address; *address becomes a link-time one. */
const char *layout_name(uint32_t *address);

#endif
