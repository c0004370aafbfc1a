/* SPDX-License-Identifier: GPL-2.0 */
/* What the page of a report and that of a comparison share. page/common.js reads what this writes. */
#ifndef FORMATS_PAGE_H
#define FORMATS_PAGE_H

#include "formats/json.h"

#define MAX_SHAPE 8

/*
 * A block of rows, packed into text. A row is a shape, which is numbers that many rows have in
 * common, and amounts. A shape is spelt out only the first time, and an amount of 0 takes no room.
 */
struct rows {
	FILE *out;
	htab_t shapes;
};

struct rows begin_rows(FILE *out, const char *name, size_t number);
/* The unused end of a shape is 0. All rows of a block have the same two counts. */
void put_row(struct rows *rows, const uint32_t shape[MAX_SHAPE], size_t shape_size,
	     const int64_t *amounts, size_t nr_amounts);
void end_rows(struct rows *rows);

void begin_page(FILE *out);
/* Adds the stacks and the frames to the profile, and frees that. */
void end_page(FILE *out, json_t *profile);

#endif
