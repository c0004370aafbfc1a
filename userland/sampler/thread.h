/* SPDX-License-Identifier: MIT */
/* A registered thread. */
#ifndef SAMPLER_THREAD_H
#define SAMPLER_THREAD_H

#include "capture/perf/self.h"
#include "sampler/labels.h"
#include "sampler/walker.h"

struct thread {
	struct thread *next;
	pid_t tid;
	uint32_t busy; /* its handler is running, and the recording cannot end */
	uint32_t wanted; /* its handler is to open the event, if need be, and enable it */
	int open_error;
	struct self_event event;
	struct stack_bounds stack;
	uint32_t last_pc, last_sp; /* where the last signal found it */
	char comm[16]; /* as the file knows it */
	struct label_stack labels;
};

/* One mapping holds a guard page, the thread's signal stack, and then the struct. */
#define SIGNAL_STACK_SIZE (128u << 10)

/* Other models of thread-local storage may allocate on first use. */
#define INITIAL_EXEC __attribute__((tls_model("initial-exec")))

extern __thread struct thread *this_thread INITIAL_EXEC;
extern __thread bool was_registered INITIAL_EXEC;

static inline bool thread_owns(const struct thread *thread, uint32_t address)
{
	return address - ((uintptr_t)thread - SIGNAL_STACK_SIZE) <
	       SIGNAL_STACK_SIZE + sizeof(*thread);
}

/* For the calling thread. Not signal-safe. NULL, with errno, on failure. */
struct thread *thread_create(void);

/* Also for the threads that a fork() left behind. */
void thread_destroy(struct thread *thread);

#endif
