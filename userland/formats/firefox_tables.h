/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The strings, functions, frames and stacks of one track of a Firefox Profiler file. A frame's
 * category is its kind, or NR_FRAME_KINDS plus the state that it names.
 */
#ifndef FORMATS_FIREFOX_TABLES_H
#define FORMATS_FIREFOX_TABLES_H

#include "formats/json.h"
#include "symbols/stacks.h"

/* A table is an object of equally long arrays. A row has a value for each, in order. */
#define NEW_TABLE(...) firefox_new_table((const char *const[]){ __VA_ARGS__, NULL })
#define ADD_ROW(table, ...) firefox_add_row(table, (json_t *const[]){ __VA_ARGS__ })

json_t *firefox_new_table(const char *const *columns);
json_int_t firefox_add_row(json_t *table, json_t *const *values);
json_t *firefox_with_length(json_t *table);

struct firefox_tables {
	uint32_t number;
	struct table strings_seen, libraries_seen, frames_seen;
	json_t *strings, *resources, *functions, *frames, *stacks;
};

/* Every stack must have been made before the first call. */
struct firefox_tables firefox_tables_new(void);

/* Each gives the index of its row, which it adds if need be. */
json_t *firefox_string(struct firefox_tables *tables, const char *name);
json_int_t firefox_stack(struct firefox_tables *tables, const struct stack *stack);
json_t *firefox_stack_or_null(struct firefox_tables *tables, const struct stack *stack);

/* Moves the tables into the track's object. */
void firefox_tables_finish(struct firefox_tables *tables, json_t *track);

#endif
