/* SPDX-License-Identifier: MIT */
/* From a thread's ring to samples in the file. Signal-safe. */
#ifndef SAMPLER_SAMPLE_H
#define SAMPLER_SAMPLE_H

#include "sampler/thread.h"

/* Writes what happened before head, with the stack of context where that is where it happened. */
void sample_thread(struct thread *thread, uint32_t head, const ucontext_t *context);

/* One sample of that weight, for a timer. */
void sample_here(struct thread *thread, const ucontext_t *context, uint64_t weight);
void sample_lost(const struct thread *thread, uint64_t count);

/* Forgets what the handler itself has caused since. */
void sample_discard(struct thread *thread);

/* Disables the event and writes what is left of it. No handler may be using the thread. */
void sample_remains(struct thread *thread);

#endif
