// SPDX-License-Identifier: MIT
/* Structs that grow: the caller may have been built with an older or a newer armstack.h. */
#include <errno.h>

#include "lib/sys/sys.h"
#include "sampler/log.h"
#include "sampler/program.h"
#include "sampler/recording.h"
#include "sampler/session.h"

/* Unless the C library says that it keeps more than two real-time signals for itself. */
#define FIRST_FREE_SIGNAL 34
#define KNOWN_FLAGS (ARMSTACK_INCLUDE_KERNEL | ARMSTACK_FOLLOW_FORKS)

static int check_size(size_t size, const char *type)
{
	if (size < sizeof(size) || size > PAGE)
		return log_error(EINVAL, "set size to sizeof(struct %s); it is %zu", type, size);
	return 0;
}

static int copy_options(struct armstack_options *options, const struct armstack_options *given)
{
	int error = check_size(given->size, "armstack_options");

	if (error)
		return error;
	for (size_t i = offsetof(struct armstack_options, reserved); i < given->size; i++)
		if (((const char *)given)[i])
			return log_error(E2BIG, "an option is set that this version does not have");
	memcpy(options, given, given->size < sizeof(*options) ? given->size : sizeof(*options));
	return 0;
}

/* The others cannot be caught, report faults, or have a meaning to the kernel or to libc. */
static bool is_usable(int signal)
{
	typeof(__libc_current_sigrtmin) *first_real_time =
		PROGRAM_FUNCTION(__libc_current_sigrtmin);

	return signal == SIGURG || signal == SIGWINCH || signal == SIGPROF || signal == SIGVTALRM ||
	       signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGIO || signal == SIGPWR ||
	       signal == SIGSTKFLT ||
	       (signal >= (first_real_time ? first_real_time() : FIRST_FREE_SIGNAL) &&
		signal < NSIG);
}

int options_resolve(struct armstack_options *options, const struct armstack_options *given)
{
	int error;

	memset(options, 0, sizeof(*options));
	error = given ? copy_options(options, given) : 0;
	if (error)
		return error;
	if (!options->event)
		options->event = "cpu-clock";
	if (!options->output)
		options->output = "perf.data";
	if (!options->max_depth)
		options->max_depth = ARMSTACK_MAX_DEPTH;
	/* It is ignored by default, so one that is pending across exec() does no harm. */
	if (!options->signal)
		options->signal = SIGURG;

	if (options->flags & ~KNOWN_FLAGS)
		return log_error(EINVAL, "unknown flags %#x", options->flags & ~KNOWN_FLAGS);
	if (options->max_depth > ARMSTACK_MAX_DEPTH)
		return log_error(EINVAL, "a depth of %u is over the limit of %d",
				 options->max_depth, ARMSTACK_MAX_DEPTH);
	if (!is_usable(options->signal))
		return log_error(EINVAL, "cannot sample with signal %d: %s", options->signal,
				 "try SIGURG, SIGPROF, SIGUSR1, SIGUSR2 or a real-time one");
	return 0;
}

int armstack_get_stats(struct armstack_stats *stats)
{
	int error = check_size(stats ? stats->size : 0, "armstack_stats");
	struct armstack_stats known = {
		.missed_threads = load_acquire(&recording.missed_threads),
		.samples = load_acquire(&recording.samples),
		.incomplete = load_acquire(&recording.incomplete),
		.lost = load_acquire(&recording.lost),
	};

	if (error || !stats)
		return error;
	known.size = stats->size;
	memset(stats, 0, known.size);
	memcpy(stats, &known, known.size < sizeof(known) ? known.size : sizeof(known));
	return 0;
}
