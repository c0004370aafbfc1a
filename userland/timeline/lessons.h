/* SPDX-License-Identifier: GPL-2.0 */
/* Teaches a source that walks stacks itself the rules that it has lacked. */
#ifndef TIMELINE_LESSONS_H
#define TIMELINE_LESSONS_H

#include "lib/unwind/teach.h"

/* For walks whose space has a struct process as its context. */
struct unwind_teacher *teacher_new(void (*hand_in)(void *context, const struct unwind_lesson *),
				   void *context);

#endif
