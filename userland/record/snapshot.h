/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that were blocked before the recording began, and so have given no sample. */
#ifndef RECORD_SNAPSHOT_H
#define RECORD_SNAPSHOT_H

#include "record/recorder.h"

/* Gives an unseen thread's wait what /proc knows of it, without disturbing the thread. */
void snapshot_wait(struct recorder *recorder, struct thread *thread);

#endif
