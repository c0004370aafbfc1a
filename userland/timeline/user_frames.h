/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what the kernel sampled into a finished callchain. */
#ifndef TIMELINE_USER_FRAMES_H
#define TIMELINE_USER_FRAMES_H

#include "capture/perf/sample.h"
#include "timeline/recorder.h"

#define MAX_USER_FRAMES 2048

struct stack {
	const uint64_t *callchain; /* valid until the next make_stack() */
	uint32_t nr;
	uint8_t stop;
	/* What the kernel frames say of a wait; PERFDATA_WAIT_NONE if they have no names. */
	enum perfdata_wait reason;
};

void stacks_init(struct recorder *recorder);

/* With no thread, the kernel frames alone. Writes the kernel symbols that it meets first. */
struct stack make_stack(struct recorder *recorder, struct thread *thread,
			const struct sample *sample);

/* A child's dump ends at the first page that it has not touched since the fork. */
void stacks_inherit(struct recorder *recorder, struct thread *child, struct thread *parent);

void stacks_forget_thread(struct thread *thread);

#endif
