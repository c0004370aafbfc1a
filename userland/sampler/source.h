/* SPDX-License-Identifier: MIT */
/* What sends one thread its signals: a perf event, or else its CPU-time timer. Signal-safe. */
#ifndef SAMPLER_SOURCE_H
#define SAMPLER_SOURCE_H

#include <signal.h>
#include <ucontext.h>

#include "capture/perf/self.h"

struct thread;

/* Zeroed, it is closed. */
struct source {
	struct self_event event;
	bool has_timer;
	bool holds_descriptor;
	int timer;
	uint64_t period; /* or the frequency */
	uint64_t counted; /* without an event: the CPU time sampled or counted as lost */
	bool is_silent; /* since the thread blocks our signal */
	int error; /* for which it is not open */
	uint8_t nr_signals, nr_costly; /* since the period was last judged */
};

/* Each of these is for the thread itself while it is busy, or for whoever has the session's lock. */

/* Opens it, so that it sends no signal yet. Returns 0 or an errno. */
int source_open(struct thread *thread);
void source_start(struct thread *thread);
/* Writes what is left of it first. */
void source_close(struct thread *thread);
/* Writes nothing. In the child of a fork(), which has only the descriptor, is_copy is set. */
void source_forget(struct thread *thread, bool is_copy);

/* While the thread blocks our signal, none is sent, and what is missed is counted as lost. */
void source_silence(struct thread *thread);
void source_resume(struct thread *thread);

/* The thread is NULL if it is not sampled. */
bool source_sent(const struct thread *thread, const siginfo_t *info, pid_t tid);
/* Takes the samples of one signal. */
void source_serve(struct thread *thread, const ucontext_t *context);

#endif
