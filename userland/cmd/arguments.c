// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "cmd/commands.h"

uint64_t parse_integer(const char *option, const char *text, uint64_t min, uint64_t max)
{
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || value < min || value > max)
		errx(EXIT_USAGE,
		     "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option,
		     min, max, text);
	return value;
}

static uint64_t parse_time(const char *option, const char *text, const char *units, uint64_t unit)
{
	char *end;
	double number = strtod(text, &end);

	if (end == text || *end || !(number >= 0 && number <= 1e9))
		errx(EXIT_USAGE, "%s takes a number of %s, such as 2.5, not '%s'", option, units,
		     text);
	return number * unit;
}

uint64_t parse_seconds(const char *option, const char *text)
{
	return parse_time(option, text, "seconds", NSEC_PER_SEC);
}

uint64_t parse_milliseconds(const char *option, const char *text)
{
	return parse_time(option, text, "milliseconds", NSEC_PER_MSEC);
}
