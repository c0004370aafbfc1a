// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <sys/mman.h>

#include "lib/sys/sys.h"
#include "sampler/thread.h"

#define MAPPING_SIZE (PAGE + SIGNAL_STACK_SIZE + sizeof(struct thread))

__thread struct thread *this_thread INITIAL_EXEC;
__thread bool was_registered INITIAL_EXEC;

static char *signal_stack(struct thread *thread)
{
	return (char *)thread - SIGNAL_STACK_SIZE;
}

/* If this fails, each walk probes the stack instead. */
static void find_stack(struct stack_bounds *stack)
{
	pthread_attr_t attr;
	void *bottom;
	size_t size;

	if (pthread_getattr_np(pthread_self(), &attr))
		return;
	if (!pthread_attr_getstack(&attr, &bottom, &size)) {
		stack->bottom = (uintptr_t)bottom;
		stack->top = stack->bottom + size;
		stack->readable = stack->top;
	}
	pthread_attr_destroy(&attr);
}

/*
 * On a stack of its own, the handler needs no valid SP and no spare room, and does not touch
 * pages before the program does. A thread that has a signal stack keeps it.
 */
static void offer_signal_stack(struct thread *thread)
{
	stack_t ours = { .ss_sp = signal_stack(thread), .ss_size = SIGNAL_STACK_SIZE }, current;

	if (!sigaltstack(NULL, &current) && current.ss_flags & SS_DISABLE)
		sigaltstack(&ours, NULL);
}

struct thread *thread_create(void)
{
	char *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct thread *thread;

	if (mapping == MAP_FAILED)
		return NULL;
	mprotect(mapping, PAGE, PROT_NONE);
	thread = (void *)(mapping + PAGE + SIGNAL_STACK_SIZE);
	thread->tid = sys_gettid();
	thread->event.fd = -1;
	was_registered = true;
	find_stack(&thread->stack);
	offer_signal_stack(thread);
	return thread;
}

void thread_destroy(struct thread *thread)
{
	stack_t none = { .ss_flags = SS_DISABLE }, current;

	/* It cannot be taken away from a handler of the program's that is running on it. */
	if (!sigaltstack(NULL, &current) && current.ss_sp == signal_stack(thread) &&
	    sigaltstack(&none, NULL))
		return;
	munmap(signal_stack(thread) - PAGE, MAPPING_SIZE);
}
