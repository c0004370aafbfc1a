/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A name is text that is safe to show: valid UTF-8 with no control characters, other bytes
 * being written \xNN. Equal names are the same pointer, and last as long as the program.
 */
#ifndef HEAP_NAMES_H
#define HEAP_NAMES_H

#include "lib/heap/heap.h"

const char *name_of(const char *bytes);
const char *name_printf(const char *format, ...) __printf(1, 2);

/* What the reader of a report should know about it. Each is a name, and is kept once. */
void add_note(const char *format, ...) __printf(1, 2);
size_t get_notes(const char *const **notes);

#endif
