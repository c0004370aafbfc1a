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

uint64_t parse_seconds(const char *option, const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end || !(seconds >= 0 && seconds <= 1e9))
		errx(EXIT_USAGE, "%s takes a number of seconds, such as 2.5, not '%s'", option,
		     text);
	return seconds * NSEC_PER_SEC;
}
