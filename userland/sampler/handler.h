/* SPDX-License-Identifier: MIT */
/* The signal handler, and what the program wanted done with the same signal. */
#ifndef SAMPLER_HANDLER_H
#define SAMPLER_HANDLER_H

#include <signal.h>

#include "sampler/thread.h"

/* As the kernel has it. Each C library has its own struct sigaction. */
struct signal_action {
	void *handler;
	uint32_t flags;
	void *restorer;
	uint32_t mask[2];
};

void handle_signal(int signal, siginfo_t *info, void *context);

/* For good: a signal can still be on its way after a recording has stopped. */
int handler_install(int signal);
bool handler_is_in_place(int signal);
/* Where the program's own action for the signal is kept; NULL if the signal is not ours. */
const struct signal_action *handler_chained(int signal);
/* Call it with every signal blocked. */
void handler_chain(int signal, const struct signal_action *action);

/* Runs a function on the calling thread's source, if it has one. Call it with our signal blocked. */
void with_own_source(struct thread *thread, void (*change)(struct thread *thread));

#endif
