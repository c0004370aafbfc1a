/* SPDX-License-Identifier: MIT */
/* A thread that is sampled. Old Android has no thread-local storage, so it is found by its id. */
#ifndef SAMPLER_THREAD_H
#define SAMPLER_THREAD_H

#include "sampler/labels.h"
#include "sampler/source.h"
#include "sampler/walker.h"

struct thread {
	struct thread *next;
	pid_t tid;
	uintptr_t pointer; /* its thread_pointer(), once it has been found by that */
	uint32_t busy; /* it is using its source, and the recording cannot end */
	bool is_adopted; /* it has not registered itself, so nothing tells of its exit */
	bool hides_block; /* the program believes that it blocks our signal: see shared/signals.c */
	stack_t small_stack; /* the program's signal stack, if ours stands in for that */
	struct stack_bounds stack; /* zeroed if they are not known */
	uint32_t last_pc, last_sp; /* where the last signal found it */
	uint32_t handler_return; /* the address that our handler returns to, once it has run */
	char comm[16]; /* as the file knows it */
	struct source source;
	struct label_stack labels;
};

/* One mapping holds a guard page, the thread's signal stack, the handler's own, and the struct. */
#define SIGNAL_STACK_SIZE (128u << 10)
#define HANDLER_STACK_SIZE (12u << 10)

static inline stack_t thread_signal_stack(struct thread *thread)
{
	return (stack_t){ .ss_sp = (char *)thread - HANDLER_STACK_SIZE - SIGNAL_STACK_SIZE,
			  .ss_size = SIGNAL_STACK_SIZE };
}

static inline bool thread_owns(const struct thread *thread, uint32_t address)
{
	return address - ((uintptr_t)thread - HANDLER_STACK_SIZE - SIGNAL_STACK_SIZE) <
	       SIGNAL_STACK_SIZE + HANDLER_STACK_SIZE + sizeof(*thread);
}

/* These three are signal-safe, and take no lock. The first two give NULL if it is not sampled. */
struct thread *thread_find(pid_t tid);
/* The calling one, usually with no system call. The child of a vfork() gets its parent's. */
struct thread *thread_self(void);
/* If so, one of our signals may still be on its way to it. */
bool thread_was_sampled(pid_t tid);

/* The rest need the session's lock. */

/* NULL if there is no memory. */
struct thread *thread_create(pid_t tid);
/* For the calling thread: finds its stack, and gives it a signal stack. Not signal-safe. */
void thread_settle(struct thread *thread);
/* In the child of a fork(). */
void thread_change_id(struct thread *thread, pid_t tid);
void thread_destroy(struct thread *thread);

/* A signal of ours could overflow a signal stack as small as this, if it came during a handler. */
static inline bool needs_our_signal_stack(const stack_t *stack)
{
	return stack->ss_flags & SS_DISABLE || stack->ss_size < 8192;
}

#endif
