/* SPDX-License-Identifier: GPL-2.0 */
/* Answers the unwinder's questions about the code that a JIT has made. */
#ifndef TIMELINE_GENERATED_H
#define TIMELINE_GENERATED_H

#include "timeline/thread.h"
#include "timeline/timeline.h"

/* The context that its functions take is a struct process. */
const struct unwind_generated *generated_code_of(const struct machine *machine);

#endif
