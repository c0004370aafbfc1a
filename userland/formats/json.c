// SPDX-License-Identifier: GPL-2.0
#include "formats/json.h"

/* Enough for nanoseconds in an hour's milliseconds, and no digits of rounding noise. */
#define DIGITS 13

static int write_piece(const char *text, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '<')
			fputs_unlocked("\\u003c", out);
		else
			putc_unlocked(text[i], out);
	}
	return 0;
}

static void dump(FILE *out, json_t *value, size_t flags)
{
	flags |= JSON_COMPACT | JSON_REAL_PRECISION(DIGITS);
	if (json_dump_callback(value, write_piece, out, flags))
		errx(1, "out of memory");
	json_decref(value);
}

void json_write(FILE *out, json_t *value)
{
	dump(out, value, 0);
}

void json_write_members(FILE *out, json_t *object)
{
	dump(out, object, JSON_EMBED);
}

void json_write_element(FILE *out, bool first, int64_t value, int decimals)
{
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
	char text[32], *end = text + sizeof(text), *at = end;

	for (; decimals && rest % 10 == 0; decimals--)
		rest /= 10;
	do {
		*--at = '0' + rest % 10;
		rest /= 10;
		if (!--decimals)
			*--at = '.';
	} while (rest || decimals >= 0);
	if (value < 0)
		*--at = '-';
	if (!first)
		*--at = ',';
	fwrite_unlocked(at, 1, end - at, out);
}

json_t *json_strings(const char *const *strings, size_t count)
{
	json_t *array = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(array, json_string(strings[i]));
	return array;
}
