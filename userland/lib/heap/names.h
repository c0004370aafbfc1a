/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A name is text that is safe to show: valid UTF-8 with no control characters, other bytes
 * being written \xNN. Equal names are the same pointer, and last as long as the program.
 */
#ifndef HEAP_NAMES_H
#define HEAP_NAMES_H

#include "lib/heap/heap.h"

const char *name_of(const char *bytes);

/* The same for text on the heap, which it frees. */
const char *name_from_heap(char *text);
#define name_printf(...) name_from_heap(format_text(__VA_ARGS__))

/* What the reader of a recording or a report should know. Each is a name, and is kept once. */
const char *keep_note(const char *note);
#define add_note(...) keep_note(name_printf(__VA_ARGS__))
size_t get_notes(const char *const **notes);

/* What a recording lacks is told twice: to the user now, and as a note in the file. */
#define notice(...) warnx("%s", add_note(__VA_ARGS__))

#endif
