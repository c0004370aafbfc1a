/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Orders records that have the same time, as many do where the kernel's clock is coarse. A source
 * has several queues, each in its true order. This merges them so that each thread is born, runs,
 * blocks, is woken and runs again in that order. It does no I/O.
 */
#ifndef CAPTURE_TIES_H
#define CAPTURE_TIES_H

#include "lib/events/record.h"

struct ties *ties_new(void);

/* Call it on each record that is handed on without a tie, to keep track of the threads. */
void ties_note(struct ties *ties, const struct record *record);

/* Adds a tied record. Those of one queue come together, and a queue holds one CPU's records. */
void ties_add(struct ties *ties, const struct record *record, int queue);

/* Which record comes next, by the order in which they were added; -1 once all have been given. */
int ties_next(struct ties *ties);

#endif
