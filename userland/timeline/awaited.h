/* SPDX-License-Identifier: GPL-2.0 */
/* What a wait is for: which futex or file, in what role, and who holds it. */
#ifndef TIMELINE_AWAITED_H
#define TIMELINE_AWAITED_H

#include "timeline/threads.h"

/* For a wait that has just been given its stack and its reason, in that system call or -1. */
void wait_in_call(struct threads *threads, struct thread *thread, int number,
		  const struct unwind_regs *regs);

/* At each switch: keeps the file, if the source has given one, until the wait's call is known. */
void block_on_file(struct thread *thread, const struct waited_file *file);

/* The waker is NULL unless it is a thread that is being recorded. */
void note_priorities(struct threads *threads, struct thread *woken, struct thread *waker,
		     const struct record *wakeup);

/* For a wait that has not ended. If it is for a mutex, looks in that for its owner. */
void find_holder(struct threads *threads, struct thread *thread);

#endif
