/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The fields of a tracepoint's raw data, as its format file describes them. */
#ifndef EVENTS_FIELDS_H
#define EVENTS_FIELDS_H

#include "lib/basics.h"

struct trace_field {
	char name[64];
	uint32_t offset;
	uint32_t size;
	bool is_signed;
	bool is_array;
	bool is_string;
	bool is_dynamic; /* __data_loc: the field holds where the value is */
};

/* Reads the next field, and moves *format past it. */
bool trace_next_field(const char **format, struct trace_field *field);
bool trace_find_field(const char *format, const char *name, struct trace_field *field);

/* The field's bytes, or NULL if they are not all within the raw data. */
const void *trace_bytes(const struct trace_field *field, const void *raw, size_t raw_size,
			size_t *size);

/* The field's value, sign-extended if it is signed; 0 if it is no integer in the raw data. */
uint64_t trace_integer(const struct trace_field *field, const void *raw, size_t raw_size);

#endif
