// SPDX-License-Identifier: MIT
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "lib/sys/sys.h"
#include "sampler/armstack.h"
#include "sampler/log.h"
#include "sampler/program.h"

/*
 * By descriptor: the stream is the program's, and may be locked or closed. The signal that a failed
 * write raises must not kill the program.
 */
static void log_to_stderr(enum armstack_log_level level, const char *message)
{
	uint64_t mask = block_signals_but(0);
	char line[600];
	long result;

	snprintf(line, sizeof(line), "libarmstack: %s%s\n",
		 level == ARMSTACK_LOG_WARNING ? "warning: " : "", message);
	result = sys_call(SYS_write, STDERR_FILENO, line, strlen(line));
	if (result == -EPIPE || result == -EFBIG)
		take_signal(result == -EPIPE ? SIGPIPE : SIGXFSZ);
	change_signal_mask(SIG_SETMASK, mask);
}

static armstack_log_fn logger = log_to_stderr;

armstack_log_fn armstack_set_log(armstack_log_fn log)
{
	return __atomic_exchange_n(&logger, log, __ATOMIC_ACQ_REL);
}

static void emit(enum armstack_log_level level, const char *message)
{
	typeof(pthread_setcancelstate) *set_state =
		CACHED_FUNCTION(pthread_setcancelstate, "pthread_setcancelstate");
	armstack_log_fn log = load_acquire(&logger);
	int state;

	/* The library's lock may be held, and the program's function may be a cancellation point. */
	if (set_state)
		set_state(PTHREAD_CANCEL_DISABLE, &state);
	if (log)
		log(level, message);
	if (set_state)
		set_state(state, &state);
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
