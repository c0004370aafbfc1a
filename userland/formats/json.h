/* SPDX-License-Identifier: GPL-2.0 */
/* Writes JSON a piece at a time, so that a large report is never whole in memory. */
#ifndef FORMATS_JSON_H
#define FORMATS_JSON_H

#include <jansson.h>

#include "lib/heap/heap.h"

/* Writes the value and frees it. It has no '<', so it can stand in an HTML script element. */
void json_write(FILE *out, json_t *value);

/* The same for an object, without its braces. */
void json_write_members(FILE *out, json_t *object);

/* An element of a long array, value / 10^decimals. These are too many for jansson or printf. */
void json_write_element(FILE *out, bool first, int64_t value, int decimals);

json_t *json_strings(const char *const *strings, size_t count);

#endif
