// SPDX-License-Identifier: GPL-2.0
/* Runs the shapes under each way of leaving ordinary control flow: signals, threads, no return. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "programs.h"

#define ROUNDS 64

static jmp_buf escape;

APART static void many_shapes(void)
{
	for (int i = 0; i < ROUNDS; i++)
		run_shapes(i);
}

static void inner_handler(int signal)
{
	run_shapes(signal);
}

static void outer_handler(int signal, siginfo_t *info, void *context)
{
	(void)info;
	(void)context;
	raise(SIGUSR2);
	run_shapes(signal);
}

APART static void nested_signals(int flags)
{
	static char other_stack[1 << 20];
	stack_t stack = { .ss_sp = other_stack, .ss_size = sizeof(other_stack) };
	struct sigaction outer = { .sa_sigaction = outer_handler, .sa_flags = SA_SIGINFO | flags };
	struct sigaction inner = { .sa_handler = inner_handler };

	if (sigaltstack(&stack, NULL) || sigaction(SIGUSR1, &outer, NULL) ||
	    sigaction(SIGUSR2, &inner, NULL) || raise(SIGUSR1))
		abort();
}

static void *thread(void *argument)
{
	const struct timespec moment = { .tv_nsec = 1000 };

	nanosleep(&moment, NULL);
	many_shapes();
	return argument;
}

APART static void leave_if(int condition)
{
	if (condition)
		longjmp(escape, 1);
}

APART static void endless_loop(void)
{
	for (int i = 0;; i++) {
		run_shapes(i);
		leave_if(i == ROUNDS);
	}
}

__attribute__((noreturn)) static APART void never_returns(int status)
{
	run_shapes(status);
	exit(status);
}

APART static void may_not_return(int status)
{
	if (leaf(status) == 1)
		never_returns(status);
	sink = 0x76543210;
}

int main(void)
{
	pthread_attr_t large_stack;
	pthread_t id;

	many_shapes();
	nested_signals(0);
	nested_signals(SA_ONSTACK);
	if (pthread_attr_init(&large_stack) || pthread_attr_setstacksize(&large_stack, 2 << 20) ||
	    pthread_create(&id, &large_stack, thread, NULL) || pthread_join(id, NULL))
		abort();
	if (!setjmp(escape))
		endless_loop();
	atexit(many_shapes);
	may_not_return(0);
	return 1;
}
