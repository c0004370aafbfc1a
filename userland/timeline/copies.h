/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Programs and libraries whose code is in anonymous memory, as packers, huge-page loaders and
 * custom linkers leave it. The memory is filled some time after it is mapped, and is most often a
 * JIT's. So it is looked at only once a stack has been cut, and less often after each failure.
 */
#ifndef TIMELINE_COPIES_H
#define TIMELINE_COPIES_H

#include "timeline/threads.h"

bool may_hold_copy(const struct perfdata_mapping *mapping);

/* Maps the code that it can identify in the thread's process. Returns whether there was any. */
bool find_copies(struct threads *threads, struct thread *thread);

#endif
