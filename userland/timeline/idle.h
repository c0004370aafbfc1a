/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells a thread that waits for work from one that is held up in the middle of it. The recorder
 * and the report both ask this. docs/reports.md states the rule for users.
 */
#ifndef TIMELINE_IDLE_H
#define TIMELINE_IDLE_H

#include "lib/perfdata/record.h"

/* Where a thread has been waiting for work, as in its event loop. Zeroed, that is nowhere yet. */
struct resting_place {
	uint16_t depth;
	uint8_t reason;
	uint8_t visits;
	uint8_t absences; /* waits further in, since the last visit */
};

/* The depth is the number of the wait's user frames. The wait need not have ended. */
bool is_idle(const struct resting_place *place, const struct perfdata_trailer *wait,
	     uint32_t depth);

/* The same for a wait that has ended, from which the place learns. */
bool was_idle(struct resting_place *place, const struct perfdata_trailer *wait, uint32_t depth);

#endif
