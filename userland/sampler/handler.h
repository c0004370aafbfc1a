/* SPDX-License-Identifier: MIT */
/* The signal handler, and what the program wanted done with the same signal. */
#ifndef SAMPLER_HANDLER_H
#define SAMPLER_HANDLER_H

#include <signal.h>

#include "sampler/thread.h"

void handle_signal(int signal, siginfo_t *info, void *context);

/* For good: a signal can still be on its way after a recording has stopped. */
int handler_install(int signal);
bool handler_is_in_place(int signal);

/* Where the program's own action for the signal is kept; NULL if the signal is not ours. */
struct sigaction *handler_chained(int signal);

/* Has the thread open and enable its event, from its handler. */
void handler_summon(struct thread *thread);

#endif
