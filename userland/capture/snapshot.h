/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that were blocked before the recording began, and so have given no sample. */
#ifndef CAPTURE_SNAPSHOT_H
#define CAPTURE_SNAPSHOT_H

#include "lib/events/record.h"
#include "lib/procfs/kallsyms.h"

/*
 * Makes a record of what /proc knows of the thread, without disturbing it; the caller adds the
 * time. False if the thread is gone. What the record points to lasts until the next call.
 */
bool snapshot_thread(struct thread_id id, struct kallsyms *kallsyms, struct record *record);

#endif
