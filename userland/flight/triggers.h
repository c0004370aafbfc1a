/* SPDX-License-Identifier: GPL-2.0 */
/* Watches the timeline's waits for one that has lasted long enough to save a file for. */
#ifndef FLIGHT_TRIGGERS_H
#define FLIGHT_TRIGGERS_H

#include "timeline/timeline.h"

struct trigger_rule {
	const char *thread; /* a name, a number or "main"; NULL for any */
	uint64_t threshold;
};

struct trigger_rules {
	struct trigger_rule *all;
	size_t count;
	bool counts_idle;
};

struct stall {
	struct perfdata_trigger trigger;
	uint64_t start;
	bool has_ended;
};

struct triggers {
	struct trigger_rules rules;
	struct timeline *timeline;
	struct stall *open; /* the long waits that will fire if they go on */
	size_t nr_open;
	struct stall fired; /* its tid is 0 while none has */
	uint64_t saved; /* a wait that began before this time is in a file already */
};

/* Give it each of the timeline's records. */
void triggers_see(struct triggers *triggers, const struct perfdata_record *record);

/* Whether it is time to save the file of the stall that has fired. */
bool triggers_are_due(struct triggers *triggers, uint64_t now);
void triggers_rearm(struct triggers *triggers, uint64_t now);

/* For how long after its start a stall may still be waiting for its file. */
uint64_t triggers_delay(const struct trigger_rules *rules);

#endif
