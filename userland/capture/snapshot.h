/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that were blocked before the recording began, and so have given no sample. */
#ifndef CAPTURE_SNAPSHOT_H
#define CAPTURE_SNAPSHOT_H

#include "timeline/recorder.h"

/* Gives an unseen thread's wait what /proc knows of it, without disturbing the thread. */
void snapshot_wait(struct recorder *recorder, struct thread *thread);

#endif
