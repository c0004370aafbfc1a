/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what the kernel sampled into a finished callchain. */
#ifndef TIMELINE_STACKS_H
#define TIMELINE_STACKS_H

#include "lib/unwind/teach.h"
#include "timeline/java.h"
#include "timeline/kernel_frames.h"

struct stack {
	struct callchain
		callchain; /* valid until the next make_stack(), or the source's next record */
	uint8_t stop;
	bool completed; /* past the end of the sample's copy, from the thread's history */
	bool relays_wakeup; /* as in struct kernel_frames */
	/* What the kernel frames say of a wait; PERFDATA_WAIT_NONE if they have no names. */
	enum perfdata_wait reason;
};

/* stack_size is where the source cuts its copies. The teacher is for one that walks stacks itself. */
struct stacks *stacks_new(struct kernel_names names, struct java *java, uint32_t stack_size,
			  uint32_t cache_size, struct unwind_teacher *teacher);

/* With no thread, the kernel frames alone. Writes the kernel symbols that it meets first. */
struct stack make_stack(struct stacks *stacks, struct thread *thread, const struct sample *sample);

/* The system call that a sampled thread is in, or -1. */
int sampled_syscall(const struct thread *thread, const struct sample *sample);

/* A child's copy ends at the first page that it has not touched since the fork. */
void stacks_inherit(struct stacks *stacks, struct thread *child, struct thread *parent);

void stacks_forget_thread(struct thread *thread);

#endif
