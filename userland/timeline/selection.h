/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Narrows a recording to some threads or CPUs. The sources watch more than that, so that a waker has
 * its stack, and a library that another thread maps is known.
 */
#ifndef TIMELINE_SELECTION_H
#define TIMELINE_SELECTION_H

#include <sys/types.h>

#include "lib/perfdata/record.h"

/* With no threads, it takes every thread. cpus has a bit for each, or is 0 for all. */
struct selection *selection_new(const pid_t *tids, size_t nr_tids, uint64_t cpus);

/* Give it each of the timeline's records. A wait belongs to the CPU that the thread left. */
bool selection_keeps(struct selection *selection, const struct perfdata_record *record);

/* Whether it was given threads, and all of them have exited. */
bool selection_has_ended(const struct selection *selection);

#endif
