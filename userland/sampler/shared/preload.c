// SPDX-License-Identifier: MIT
/* Starts a recording from the environment, and follows new threads and programs. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "lib/events/events.h"
#include "lib/sys/sys.h"
#include "sampler/log.h"
#include "sampler/output.h"
#include "sampler/recording.h"
#include "sampler/session.h"
#include "sampler/shared/hooks.h"

#define OUTPUT "ARMSTACK_OUTPUT"
#define EVENT "ARMSTACK_EVENT"
/*
 * A path that begins so tells the programs that this one runs to append to that file. No variable
 * can be added: some C libraries go back to the first environment when they start main().
 */
#define JOIN "/./."

bool follows_threads;

static char **environment;
static char for_children[sizeof(OUTPUT "=" JOIN) + PATH_MAX];

static char **find_variable(const char *name)
{
	for (char **entry = environment; entry && *entry; entry++)
		if (starts_with(*entry, name) && (*entry)[strlen(name)] == '=')
			return entry;
	return NULL;
}

/* An empty value counts as none. */
static const char *setting(const char *name)
{
	char **entry = find_variable(name);

	return entry && (*entry)[strlen(name) + 1] ? *entry + strlen(name) + 1 : NULL;
}

static uint64_t read_integer(const char *name, uint64_t least, uint64_t most, int *error)
{
	const char *text = setting(name);
	unsigned long long value;
	char *end;

	if (!text)
		return 0;
	value = strtoull(text, &end, 10);
	if (end == text || end[strspn(end, " \t\r\n")] || value < least || value > most)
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

static int join(struct armstack_options *options)
{
	const char *path = options->output + strlen(JOIN), *event = "";
	int error = output_join(path, options->signal ?: SIGURG, &event);
	const struct event_type *asked = options->event ? event_type_named(options->event) : NULL;

	if (!error && options->event && strcmp(asked ? asked->name : options->event, event) != 0)
		error = log_error(EINVAL, "%s is a recording of %s: give this event another file",
				  path, event);
	options->event = event;
	error = error ?: session_start(options, true);
	if (error) {
		output_raise_flag();
		output_close();
	}
	return error;
}

void leave_out_children(void)
{
	for_children[strlen(OUTPUT "=" JOIN)] = '\0';
}

/* Whoever starts a set-uid program must not make it write a file. */
static bool has_privileges(void)
{
	typeof(getauxval) *get = PROGRAM_FUNCTION(getauxval);

	return (get && get(AT_SECURE)) || sys_call(SYS_getuid32) != sys_call(SYS_geteuid32) ||
	       sys_call(SYS_getgid32) != sys_call(SYS_getegid32);
}

static void end_at_exit(void *unused __always_unused)
{
	session_end();
}

static bool is_preloaded(void)
{
	return strstr(setting("LD_PRELOAD") ?: "", "armstack");
}

void program_keep_library(void)
{
	/* Android runs no destructor of a library at exit. */
	typeof(__cxa_atexit) *at_exit =
		program_function("__libc_init") ? program_function("__cxa_atexit") : NULL;

	if (at_exit)
		at_exit(end_at_exit, NULL, NULL);
	if (!is_preloaded())
		program_reopen_library();
}

/* On a failure the program runs all the same, unsampled. */
static void start_from_environment(void)
{
	struct armstack_options options = { sizeof(options), setting(EVENT), setting(OUTPUT),
					    .flags = ARMSTACK_FOLLOW_FORKS };
	bool joins = options.output && starts_with(options.output, JOIN);
	char **variable;

	if ((!options.event && !options.output) || has_privileges() ||
	    (joins && !options.output[strlen(JOIN)]))
		return;
	if (read_options(&options) || (joins ? join(&options) : session_start(&options, false)))
		return;
	follows_threads = true;
	/* After dlopen(), the program does not call our pthread_create(). */
	looks_for_threads = !is_preloaded();
	snprintf(for_children, sizeof(for_children), OUTPUT "=" JOIN "%s", recording.path);
	variable = find_variable(OUTPUT) ?: find_variable(EVENT);
	if (variable)
		*variable = for_children;
}

/* It needs no other library, so Android's loader runs this before the C library is ready. */
__attribute__((constructor(102))) static void start_if_ready(void)
{
	char ***variable = environment ? NULL : program_variable("environ");

	if (!variable || !*variable)
		return;
	environment = *variable;
	start_from_environment();
}

/* Android's programs begin with this. It is a tail call, so this function is in none of their stacks. */
HOOK(void, __libc_init, void *arguments, void *on_exit, void *start, void *constructors)
{
	start_if_ready();
	next___libc_init()(arguments, on_exit, start, constructors);
}
