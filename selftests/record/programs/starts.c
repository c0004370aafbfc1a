// SPDX-License-Identifier: GPL-2.0
/* Spins and sleeps in a thread, or with an argument in a coroutine that then switches often. */
#include <pthread.h>
#include <ucontext.h>

#include "program.h"

static volatile unsigned int sink;

static FRAME void work(void)
{
	for (unsigned int i = 0; i < 40000000; i++)
		sink += i;
	nap(100);
}

static FRAME void *thread_body(void *unused)
{
	work();
	NO_TAIL_CALL();
	return unused;
}

#ifdef __GLIBC__ /* musl has no makecontext */
static ucontext_t home, coroutine;

static FRAME void coroutine_step(void)
{
	for (unsigned int i = 0; i < 200; i++)
		sink += i;
	swapcontext(&coroutine, &home);
	NO_TAIL_CALL();
}

static FRAME void coroutine_body(void)
{
	work();
	for (;;)
		coroutine_step();
}

static FRAME void resume_often(void)
{
	static char stack[65536];

	MUST(!getcontext(&coroutine));
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	coroutine.uc_link = &home;
	makecontext(&coroutine, coroutine_body, 0);
	for (int i = 0; i < 30000; i++) {
		for (unsigned int j = 0; j < 200; j++)
			sink += j;
		swapcontext(&home, &coroutine);
	}
	NO_TAIL_CALL();
}
#endif

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc == 1) {
		MUST(!pthread_create(&thread, NULL, thread_body, argv));
		return pthread_join(thread, NULL);
	}
#ifdef __GLIBC__
	resume_often();
#endif
	return 0;
}
