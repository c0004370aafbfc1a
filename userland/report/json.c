// SPDX-License-Identifier: GPL-2.0
#include "report/json.h"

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

void json_write(FILE *out, json_t *value)
{
	if (json_dump_callback(value, write_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS)))
		errx(1, "out of memory");
	json_decref(value);
}

json_t *json_strings(const char *const *strings, size_t count)
{
	json_t *array = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(array, json_string(strings[i]));
	return array;
}
