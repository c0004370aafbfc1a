// SPDX-License-Identifier: GPL-2.0
/* Cycles among the waits that had not ended when the recording did. */
#include "profile/findings.h"

/* A thread waits this long for a mutex with no known holder before a deadlock is suspected. */
#define SUSPECT_WAIT (500 * NSEC_PER_MSEC)

struct suspects {
	struct key key;
	struct deadlock deadlock;
	bool has_two_mutexes;
};

void note_open_wait(struct findings *findings, const struct thread *thread,
		    const struct interval *wait)
{
	struct open_wait *open;

	/* One that has been woken is only waiting for a CPU. */
	if ((wait->awaits != PERFDATA_AWAITS_MUTEX && !wait->holder) || wait->waker ||
	    wait->ready != wait->end)
		return;
	open = table_get(&findings->open_waits, thread->id, 0, sizeof(*open));
	open->thread = thread;
	open->wait = *wait;
}

static struct open_wait *wait_of_holder(const struct findings *findings,
					const struct open_wait *open)
{
	return open->wait.holder ? table_find(&findings->open_waits, open->wait.holder->id, 0) :
				   NULL;
}

static void add_if_selected(struct findings *findings, struct deadlock deadlock)
{
	for (size_t i = 0; i < deadlock.count; i++) {
		if (deadlock.waits[i]->thread->selected) {
			*APPEND(findings->deadlocks, findings->nr_deadlocks) = deadlock;
			return;
		}
	}
	free(deadlock.waits);
}

/* Each thread waits for one other at most, so a search that meets its own path has found a cycle. */
static void search_from(struct findings *findings, struct open_wait *open, size_t search)
{
	struct deadlock deadlock = { .is_certain = true };

	for (; open && !open->search; open = wait_of_holder(findings, open))
		open->search = search;
	if (!open || open->search != search)
		return;
	do {
		*APPEND(deadlock.waits, deadlock.count) = open;
		open = wait_of_holder(findings, open);
	} while (open && open != deadlock.waits[0]);
	add_if_selected(findings, deadlock);
}

static bool is_suspect(const struct open_wait *open)
{
	return !open->wait.holder && open->wait.object &&
	       open->wait.end - open->wait.start >= SUSPECT_WAIT;
}

/* The threads of one process that are stuck on different mutexes. */
static void add_suspects(struct findings *findings)
{
	struct table processes = {};
	struct suspects *suspects;

	for (size_t i = 0; i < findings->open_waits.count; i++) {
		const struct open_wait *open = findings->open_waits.entries[i];

		if (!is_suspect(open))
			continue;
		suspects = table_get(&processes, open->thread->leader->id, 0, sizeof(*suspects));
		*APPEND(suspects->deadlock.waits, suspects->deadlock.count) = open;
		suspects->has_two_mutexes |=
			open->wait.object != suspects->deadlock.waits[0]->wait.object;
	}
	for (size_t i = 0; i < processes.count; i++) {
		suspects = processes.entries[i];
		if (suspects->has_two_mutexes)
			add_if_selected(findings, suspects->deadlock);
		else
			free(suspects->deadlock.waits);
	}
	table_clear(&processes);
}

void find_deadlocks(struct findings *findings)
{
	for (size_t i = 0; i < findings->open_waits.count; i++)
		search_from(findings, findings->open_waits.entries[i], i + 1);
	add_suspects(findings);
}
