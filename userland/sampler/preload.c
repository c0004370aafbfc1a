// SPDX-License-Identifier: MIT
/* What only the shared library does: it starts from the environment, and follows new threads. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/sys/sys.h"
#include "sampler/log.h"
#include "sampler/recording.h"
#include "sampler/session.h"

/* "OWNER EVENT PATH": tells the programs that this one runs to append to its file. */
#define SESSION "ARMSTACK_SESSION"

bool follow_threads;

/* Nothing, in a set-uid program. An empty value counts as none. */
static const char *setting(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

static uint64_t read_integer(const char *name, uint64_t least, uint64_t most, int *error)
{
	const char *text = setting(name);
	unsigned long long value;
	char *end;

	if (!text)
		return 0;
	value = strtoull(text, &end, 10);
	if (end == text || end[strspn(end, " \t\r\n")] || strchr(text, '-') || value < least ||
	    value > most)
		*error = log_error(EINVAL, "%s=%s is not a whole number from %llu to %llu", name,
				   text, least, most);
	return value;
}

static int read_options(struct armstack_options *options)
{
	int error = 0;

	options->period = read_integer("ARMSTACK_PERIOD", 1, INT64_MAX, &error);
	options->frequency = read_integer("ARMSTACK_FREQUENCY", 1, INT32_MAX, &error);
	options->max_depth = read_integer("ARMSTACK_MAX_DEPTH", 1, ARMSTACK_MAX_DEPTH, &error);
	options->signal = read_integer("ARMSTACK_SIGNAL", 1, NSIG - 1, &error);
	if (read_integer("ARMSTACK_INCLUDE_KERNEL", 0, 1, &error))
		options->flags |= ARMSTACK_INCLUDE_KERNEL;
	return error;
}

/* Returns the owner of the file, 0 if it is this process's to begin, or a negative errno. */
static int find_owner(const struct armstack_options *options)
{
	const char *session = setting(SESSION), *event = session ? strchr(session, ' ') : NULL;
	const char *path = event ? strchr(++event, ' ') : NULL;
	size_t length;

	if (!path || !options->output || strcmp(path + 1, options->output) != 0)
		return 0;
	length = path - event;
	if (!options->event || strlen(options->event) != length ||
	    strncmp(options->event, event, length) != 0)
		return log_error(EINVAL, "%s is a recording of %.*s: give this event another file",
				 options->output, (int)length, event);
	return (int)strtol(session, NULL, 10);
}

static void tell_children(void)
{
	/* Shells define a setenv() of their own, which does not work before their main(). */
	typeof(setenv) *set = dlsym(RTLD_NEXT, "setenv");
	static char session[PATH_MAX + 96];

	snprintf(session, sizeof(session), "%d %s %s", recording.owner, recording.spec.name,
		 recording.path);
	set(SESSION, session, 1);
	set("ARMSTACK_EVENT", recording.spec.name, 1);
	/* By now absolute, so a child may run in another folder. */
	set("ARMSTACK_OUTPUT", recording.path, 1);
}

/* On a failure the program runs all the same, unsampled. */
__attribute__((constructor(102))) static void start_from_environment(void)
{
	struct armstack_options options = {
		.size = sizeof(options),
		.event = setting("ARMSTACK_EVENT"),
		.output = setting("ARMSTACK_OUTPUT"),
		.flags = ARMSTACK_FOLLOW_FORKS,
	};
	int saved_errno = errno, owner;

	if (!options.event && !options.output)
		return;
	owner = find_owner(&options);
	if (owner >= 0 && !read_options(&options) && !session_start(&options, owner)) {
		follow_threads = true;
		if (!owner)
			tell_children();
	}
	errno = saved_errno;
}
