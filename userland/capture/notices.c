// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "capture/notices.h"

static char **pending;
static size_t nr_pending;

void notice(const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	warnx("%s", text);
	*APPEND(pending, nr_pending) = xstrdup(text);
}

void write_notices(struct perfdata_writer *out)
{
	for (size_t i = 0; i < nr_pending; i++) {
		perfdata_write_own(out, PERFDATA_NOTICE, pending[i], strlen(pending[i]) + 1, NULL,
				   0);
		free(pending[i]);
	}
	nr_pending = 0;
}
