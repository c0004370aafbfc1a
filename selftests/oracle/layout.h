/* SPDX-License-Identifier: GPL-2.0 */
/* The emulated process's mappings, in the form that the unwinder asks for. */
#ifndef ORACLE_LAYOUT_H
#define ORACLE_LAYOUT_H

#include "lib/unwind/teach.h"

extern struct unwind_space layout_space;

bool layout_place(void *context, uint32_t address, struct unwind_place *place);

/* The guest has mapped or protected something, or unmapped these bytes. */
void layout_changed(uint32_t start, uint32_t size);

/* A signal handler returns to this address. If no file holds it, it is on QEMU's sigpage. */
void layout_trampoline(uint32_t address);

/* From sp to the end of its mapping, or limit bytes. */
struct unwind_range layout_stack(uint32_t sp, uint32_t limit);

/* The file that holds an address; *address becomes a link-time one. */
const char *layout_name(uint32_t *address);

#endif
