// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdio.h>
#include <stdlib.h>

#include "lib/events/fields.h"

/* "unsigned long args[6]", "char comm[16]" or "__data_loc char[] name" */
static bool parse_declaration(char *declaration, struct trace_field *field)
{
	char *bracket = strrchr(declaration, '['), *name;

	field->is_array = bracket;
	field->is_dynamic = starts_with(declaration, "__data_loc");
	field->is_string =
		bracket && (starts_with(declaration, "char ") || strstr(declaration, " char[]"));
	if (bracket && !field->is_dynamic)
		*bracket = '\0';
	name = strrchr(declaration, ' ');
	if (name)
		snprintf(field->name, sizeof(field->name), "%s", name + 1);
	return name;
}

/* Such as "; offset:8". libarmstack has no sscanf(). */
static bool take_number(const char **at, const char *label, unsigned int *number)
{
	char *end;

	*at += strspn(*at, "; \t");
	if (!starts_with(*at, label))
		return false;
	*number = strtoull(*at + strlen(label), &end, 10);
	*at = end;
	return true;
}

bool trace_next_field(const char **format, struct trace_field *field)
{
	const char *at;

	while ((at = strstr(*format, "\tfield:"))) {
		char declaration[256];
		unsigned int is_signed;
		size_t length;

		at += strlen("\tfield:");
		*format = at;
		length = strcspn(at, ";");
		snprintf(declaration, sizeof(declaration), "%.*s", (int)length, at);
		at += length;
		if (length < sizeof(declaration) && take_number(&at, "offset:", &field->offset) &&
		    take_number(&at, "size:", &field->size) &&
		    take_number(&at, "signed:", &is_signed) &&
		    parse_declaration(declaration, field)) {
			field->is_signed = is_signed;
			return true;
		}
	}
	return false;
}

bool trace_find_field(const char *format, const char *name, struct trace_field *field)
{
	while (trace_next_field(&format, field))
		if (!strcmp(field->name, name))
			return true;
	return false;
}

const void *trace_bytes(const struct trace_field *field, const void *raw, size_t raw_size,
			size_t *size)
{
	uint64_t offset = field->offset;
	uint16_t location[2];

	*size = field->size;
	if (field->is_dynamic) {
		if (offset + sizeof(location) > raw_size)
			return NULL;
		memcpy(location, (const char *)raw + offset, sizeof(location));
		offset = location[0];
		*size = location[1];
	}
	return offset + *size <= raw_size ? (const char *)raw + offset : NULL;
}

uint64_t trace_integer(const struct trace_field *field, const void *raw, size_t raw_size)
{
	size_t size;
	const void *bytes = trace_bytes(field, raw, raw_size, &size);
	uint64_t value = 0, sign;

	if (!bytes || field->is_array || !size || size > sizeof(value))
		return 0;
	memcpy(&value, bytes, size);
	sign = field->is_signed ? 1ULL << (8 * size - 1) : 0;
	return (value ^ sign) - sign;
}
