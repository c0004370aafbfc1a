// SPDX-License-Identifier: GPL-2.0
/* --format json: the summary and the lists behind it, for scripts. docs/reports.md has the keys. */
#include "formats/formats.h"
#include "formats/json.h"
#include "formats/summary.h"

#define NUMBER(value) ((json_int_t)(value))

static json_t *describe_thread(const struct thread *thread)
{
	if (!thread)
		return json_null();
	return json_pack("{ss,sI,sI}", "name", thread->name, "pid", NUMBER(thread->pid), "tid",
			 NUMBER(thread->tid));
}

static json_t *describe_wait(const struct thread *thread, const struct interval *wait)
{
	struct place_in_code place = place_of(wait->stack);

	return json_pack("{so,sI,sI,ss,ss?,ss?,ss?,ss?,sb,sb,so}", "thread",
			 describe_thread(thread), "start_ns", NUMBER(wait->start), "duration_ns",
			 NUMBER(wait->end - wait->start), "reason", state_names[wait->state],
			 "awaits", awaits_text(wait->awaits), "object",
			 wait->object ? wait->object->name : NULL, "function", place.function,
			 "call", place.call, "idle", interval_is_idle(wait), "still_waiting",
			 !!(wait->flags & PERFDATA_STILL_WAITING), "because_of",
			 describe_thread(culprit_of(wait)));
}

static json_t *describe_stall(const struct summary_line *line)
{
	const struct holdup *at = line->holdup;
	json_t *stall = describe_wait(at->thread, &at->wait.interval), *chain = json_array();
	const struct thread *root = culprit_of(&at->wait.interval);

	while ((at = at->next)) {
		json_array_append_new(chain, describe_wait(at->thread, &at->wait.interval));
		root = culprit_of(&at->wait.interval) ?: root;
	}
	json_object_update_new(stall, json_pack("{ss,sb,so,so}", "text", line->text, "trigger",
						line->kind == FINDING_TRIGGER, "chain", chain,
						"root", describe_thread(root)));
	return stall;
}

static json_t *describe_deadlocks(const struct findings *findings)
{
	json_t *all = json_array();

	for (size_t i = 0; i < findings->nr_deadlocks; i++) {
		const struct deadlock *deadlock = &findings->deadlocks[i];
		json_t *waits = json_array();

		for (size_t n = 0; n < deadlock->count; n++)
			json_array_append_new(waits, describe_wait(deadlock->waits[n]->thread,
								   &deadlock->waits[n]->wait));
		json_array_append_new(all,
				      json_pack("{ss,sb,so}", "text", deadlock_text(deadlock),
						"certain", deadlock->is_certain, "waits", waits));
	}
	return all;
}

static json_t *describe_parties(const struct table *parties, size_t most, bool with_time)
{
	json_t *all = json_array();

	for (size_t i = 0; i < parties->count && i < most; i++) {
		const struct party *party = parties->entries[i];

		json_array_append_new(all, json_pack("{so,ss?,sI,so*}", "thread",
						     describe_thread(party->thread), "function",
						     place_of(party->stack).function, "count",
						     NUMBER(party->count), "time_ns",
						     with_time ? json_integer(party->time) : NULL));
	}
	return all;
}

static json_t *describe_contentions(const struct table *table, size_t most)
{
	json_t *all = json_array();

	for (size_t i = 0; i < table->count && i < most; i++) {
		const struct contention *each = table->entries[i];

		json_array_append_new(
			all, json_pack("{ss,ss?,sb,sI,sI,so,so,ss?}", "name", each->object->name,
				       "awaits", awaits_text(each->awaits), "idle", each->is_idle,
				       "time_ns", NUMBER(each->time), "count", NUMBER(each->count),
				       "waiters", describe_parties(&each->waiters, most, true),
				       "releasers", describe_parties(&each->releasers, most, true),
				       "inversion",
				       each->inverted_thread ? inversion_text(each) : NULL));
	}
	return all;
}

static json_t *describe_wakeups(const struct findings *findings, size_t most)
{
	json_t *all = json_array();

	for (size_t i = 0; i < findings->wakeups.count && i < most; i++) {
		const struct wakeups *each = findings->wakeups.entries[i];

		json_array_append_new(
			all, json_pack("{so,sI,sf,so}", "thread", describe_thread(each->thread),
				       "count", NUMBER(each->count), "per_second",
				       profile_rate(findings->profile, each->count), "wakers",
				       describe_parties(&each->wakers, most, false)));
	}
	return all;
}

static json_t *describe_cpu(const struct findings *findings, size_t most)
{
	json_t *functions = json_array();

	for (size_t i = 0; i < findings->cpu.count && i < most; i++) {
		const struct tally *tally = findings->cpu.entries[i];

		json_array_append_new(functions, json_pack("{ss,sI}", "name", tally->name,
							   "time_ns", NUMBER(tally->weight)));
	}
	return json_pack("{sI,so}", "time_ns", NUMBER(findings->cpu_time), "functions", functions);
}

static json_t *describe_limits(const struct profile *profile)
{
	const char *const *notes;
	size_t nr_notes = get_notes(&notes);
	json_t *events = json_array();

	for (const struct event *event = profile->events;
	     event < profile->events + profile->nr_events; event++)
		if (event->selected)
			json_array_append_new(events,
					      json_pack("{ss,sI,sI}", "name", event->name,
							"samples", NUMBER(event->nr_recorded),
							"cut", NUMBER(event->nr_cut)));
	return json_pack("{sI,so,so}", "lost", NUMBER(profile->lost), "events", events, "notes",
			 json_strings(notes, nr_notes));
}

void write_json(const struct report *report)
{
	const struct profile *profile = report->profile;
	json_t *summary = json_array(), *stalls = json_array();
	struct summary_line lines[MAX_SUMMARY_LINES];
	static struct findings findings;
	size_t top = report->top;

	find(&findings, report->profile, top, &(struct listener){});
	for (size_t i = 0, count = summarize(&findings, lines); i < count; i++) {
		json_array_append_new(summary, json_sprintf("%s: %s", finding_titles[lines[i].kind],
							    lines[i].text));
		if (lines[i].holdup)
			json_array_append_new(stalls, describe_stall(&lines[i]));
	}
	json_write(report->out,
		   json_pack("{ss,sI,sI,so,so,so,so,so,so,so,so}", "command", profile->command,
			     "from_ns", NUMBER(profile->from), "to_ns", NUMBER(profile->to),
			     "summary", summary, "stalls", stalls, "deadlocks",
			     describe_deadlocks(&findings), "locks",
			     describe_contentions(&findings.locks, top), "files",
			     describe_contentions(&findings.files, top), "wakeups",
			     describe_wakeups(&findings, top), "cpu", describe_cpu(&findings, top),
			     "limits", describe_limits(profile)));
	fputc('\n', report->out);
}
