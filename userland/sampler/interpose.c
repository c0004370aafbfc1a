// SPDX-License-Identifier: MIT
/* The functions of libc that the shared library stands in front of. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "lib/sys/sys.h"
#include "sampler/handler.h"
#include "sampler/session.h"

static struct {
	typeof(pthread_create) *pthread_create;
	typeof(sigaction) *sigaction;
	typeof(signal) *signal;
} libc;

/* Before main(), as dlsym() is not signal-safe; or sooner, for another library's constructor. */
__attribute__((constructor(101))) static void find_libc(void)
{
	if (load_acquire(&libc.signal))
		return;
	libc.pthread_create = dlsym(RTLD_NEXT, "pthread_create");
	libc.sigaction = dlsym(RTLD_NEXT, "sigaction");
	store_release(&libc.signal, dlsym(RTLD_NEXT, "signal"));
}

struct launch {
	void *(*start)(void *argument);
	void *argument;
};

static void *run_thread(void *data)
{
	struct launch *launch = data;
	void *(*start)(void *argument) = launch->start;
	void *argument = launch->argument;

	free(launch);
	armstack_register_thread();
	/* A tail call, so this function is in none of the thread's stacks. */
	return start(argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*start)(void *),
		   void *argument)
{
	struct launch *launch;
	int error;

	find_libc();
	if (!follow_threads)
		return libc.pthread_create(thread, attr, start, argument);
	launch = malloc(sizeof(*launch));
	if (!launch)
		return EAGAIN;
	*launch = (struct launch){ start, argument };
	error = libc.pthread_create(thread, attr, run_thread, launch);
	if (error)
		free(launch);
	return error;
}

/* The program may set and read its action for our signal: the handler passes others' on to it. */
int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction *chained = handler_chained(number), before;
	sigset_t mask;

	find_libc();
	if (!chained)
		return libc.sigaction(number, action, old);
	block_signals_but(0, &mask);
	before = *chained;
	if (action)
		*chained = *action;
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	if (old)
		*old = before;
	return 0;
}

sighandler_t signal(int number, sighandler_t handler)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART }, old;

	find_libc();
	if (!handler_chained(number))
		return libc.signal(number, handler);
	sigaction(number, &action, &old);
	return old.sa_handler;
}

/* Shells and the children of fork() end this way, which runs no destructor. */
void _exit(int status)
{
	session_abandon();
	for (;;)
		syscall(SYS_exit_group, status);
}
