// SPDX-License-Identifier: GPL-2.0
#include "flight/triggers.h"

#include "lib/heap/heap.h"

/* How long the end of a stall is waited for, once it has fired. */
#define PATIENCE (2 * NSEC_PER_SEC)
/* The timeline tells of a wait that has not ended within this time. */
#define ANNOUNCED_WITHIN NSEC_PER_SEC

static bool is_about(const struct triggers *triggers, const char *thread,
		     const struct perfdata_stamp *stamp)
{
	const char *name = timeline_thread_name(triggers->timeline, stamp->tid);
	char *end;

	return !thread || (name && is_comm_of(name, thread)) ||
	       (!strcmp(thread, "main") && stamp->pid == stamp->tid) ||
	       (strtoul(thread, &end, 10) == stamp->tid && !*end);
}

/* The lowest of the rules that apply and that the wait may pass, or 0. */
static uint64_t threshold_of(const struct triggers *triggers, const struct perfdata_record *record)
{
	uint64_t lowest = 0;

	for (size_t i = 0; i < triggers->rules.count; i++) {
		const struct trigger_rule *rule = &triggers->rules.all[i];

		if ((record->type == PERFDATA_OPEN_WAIT ||
		     record->sample.period >= rule->threshold) &&
		    (!lowest || rule->threshold < lowest) &&
		    is_about(triggers, rule->thread, &record->stamp))
			lowest = rule->threshold;
	}
	return lowest;
}

static void fire(struct triggers *triggers, const struct stall *stall)
{
	if (!triggers->fired.trigger.tid && stall->start >= triggers->saved)
		triggers->fired = *stall;
}

static void end_wait(struct triggers *triggers, uint32_t tid)
{
	if (triggers->fired.trigger.tid == tid)
		triggers->fired.has_ended = true;
	for (size_t i = 0; i < triggers->nr_open; i++)
		if (triggers->open[i].trigger.tid == tid)
			triggers->open[i] = triggers->open[--triggers->nr_open];
}

void triggers_see(struct triggers *triggers, const struct perfdata_record *record)
{
	const struct perfdata_trailer *trailer = &record->sample.trailer;
	const struct perfdata_stamp *stamp = &record->stamp;
	bool has_ended = record->type == PERF_RECORD_SAMPLE;
	struct stall stall;
	uint64_t threshold;

	if (record->type == PERF_RECORD_EXIT || (has_ended && trailer->wait))
		end_wait(triggers, stamp->tid);
	if ((!has_ended && record->type != PERFDATA_OPEN_WAIT) || !trailer->wait ||
	    (trailer->flags & PERFDATA_IDLE && !triggers->rules.counts_idle))
		return;
	threshold = threshold_of(triggers, record);
	if (!threshold)
		return;
	stall.start = stamp->time - record->sample.period;
	stall.trigger = (struct perfdata_trigger){ stamp->pid, stamp->tid, stall.start + threshold,
						   threshold };
	stall.has_ended = has_ended;
	if (has_ended)
		fire(triggers, &stall);
	else
		*APPEND(triggers->open, triggers->nr_open) = stall;
}

bool triggers_are_due(struct triggers *triggers, uint64_t now)
{
	const struct stall *fired = &triggers->fired;

	for (size_t i = 0; i < triggers->nr_open; i++)
		if (triggers->open[i].trigger.time <= now)
			fire(triggers, &triggers->open[i]);
	return fired->trigger.tid && (fired->has_ended || now >= fired->trigger.time + PATIENCE);
}

void triggers_rearm(struct triggers *triggers, uint64_t now)
{
	triggers->fired.trigger.tid = 0;
	triggers->saved = now;
}

uint64_t triggers_delay(const struct trigger_rules *rules)
{
	uint64_t delay = 0;

	for (size_t i = 0; i < rules->count; i++)
		delay = max_u64(delay, rules->all[i].threshold + PATIENCE + ANNOUNCED_WITHIN);
	return delay;
}
