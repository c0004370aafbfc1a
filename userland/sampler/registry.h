/* SPDX-License-Identifier: MIT */
/* The list of sampled threads, and the lock that guards it and every change of the recording's state. */
#ifndef SAMPLER_REGISTRY_H
#define SAMPLER_REGISTRY_H

#include "sampler/thread.h"

/* They block and unblock every signal. A sample only ever tries the lock. */
void registry_lock(void);
void registry_unlock(void);

/* Outside the lock: fork() takes libc's lock on its handlers first, and then ours. */
void registry_set_up(void);

/* The rest need the lock. */

/* Registers the calling thread, unless it is. Logs why not, and gives NULL. */
struct thread *registry_add_self(void);
/* Starts each thread's source. That of the calling thread is open already. */
void registry_start_all(struct thread *self);
/* Once the recording is no longer active. */
void registry_stop_all(void);

#endif
