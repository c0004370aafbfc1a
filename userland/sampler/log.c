// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>

#include "lib/sys/sys.h"
#include "sampler/armstack.h"
#include "sampler/log.h"

/* By descriptor: the stream is the program's, and may be locked or closed. */
static void log_to_stderr(enum armstack_log_level level, const char *message)
{
	dprintf(STDERR_FILENO, "libarmstack: %s%s\n",
		level == ARMSTACK_LOG_WARNING ? "warning: " : "", message);
}

static armstack_log_fn logger = log_to_stderr;

armstack_log_fn armstack_set_log(armstack_log_fn log)
{
	return __atomic_exchange_n(&logger, log, __ATOMIC_ACQ_REL);
}

static void emit(enum armstack_log_level level, const char *message)
{
	armstack_log_fn log = load_acquire(&logger);

	if (log)
		log(level, message);
}

int log_error(int error, const char *format, ...)
{
	char message[512];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	emit(ARMSTACK_LOG_ERROR, message);
	return -error;
}

void log_warning(const char *message)
{
	emit(ARMSTACK_LOG_WARNING, message);
}
