// SPDX-License-Identifier: GPL-2.0
#include "capture/lookout.h"
#include "capture/named.h"
#include "lib/heap/heap.h"

#define EAGER_INTERVAL (4 * NSEC_PER_MSEC)
#define CALM_INTERVAL (250 * NSEC_PER_MSEC)

/*
 * A new process gets its name from exec, or from the zygote some time after the fork. So it is
 * looked at again and again, each time after this part of its age, until it is no longer young.
 */
#define PARTS_OF_AGE 16
#define YOUTH (5 * NSEC_PER_SEC)

/* A fork takes its id some time before /proc lists it. */
#define LONGEST_FORK (100 * NSEC_PER_MSEC)

struct candidate {
	pid_t pid;
	const char *name; /* that it has been found to have, or NULL */
	bool is_ruled_out;
	uint64_t first_seen, next_look; /* the second is UINT64_MAX once it is old */
};

struct lookout {
	struct lookout_setup setup;
	struct candidate *all; /* by pid */
	size_t count;
	size_t turn; /* of the old ones, the last that was looked at */
	pid_t last_id;
	uint64_t list_until, last_poll;
	bool has_polled;
};

struct lookout *lookout_new(const struct lookout_setup *setup)
{
	struct lookout *lookout = xcalloc(1, sizeof(*lookout));

	lookout->setup = *setup;
	return lookout;
}

static int compare_pids(const void *a, const void *b)
{
	return compare_numbers(*(const pid_t *)a, *(const pid_t *)b);
}

static void list_processes(struct lookout *lookout, uint64_t now)
{
	pid_t *pids;
	size_t count = proc_list(0, &pids), known = 0;
	struct candidate *all = xcalloc(count, sizeof(*all));

	sort(pids, count, sizeof(*pids), compare_pids);
	for (size_t i = 0; i < count; i++) {
		while (known < lookout->count && lookout->all[known].pid < pids[i])
			known++;
		if (known < lookout->count && lookout->all[known].pid == pids[i])
			all[i] = lookout->all[known];
		else
			all[i] = (struct candidate){ pids[i], .first_seen = now };
	}
	free(pids);
	free(lookout->all);
	lookout->all = all;
	lookout->count = count;
}

static void look_at(struct lookout *lookout, struct candidate *candidate, uint64_t now)
{
	const struct lookout_setup *setup = &lookout->setup;
	uint64_t age = now - candidate->first_seen;
	bool is_old = !lookout->has_polled || candidate->next_look == UINT64_MAX || age > YOUTH;
	struct process_names names;

	candidate->next_look = is_old ? UINT64_MAX : now + age / PARTS_OF_AGE;
	if (!read_process_names(candidate->pid, &names))
		return;
	/* A young one may be on its way to an exec. */
	candidate->is_ruled_out = is_old && names.is_kernel_thread;
	for (size_t i = 0; i < setup->nr_names && !candidate->name; i++)
		if (process_is_called(&names, setup->names[i]))
			candidate->name = setup->names[i];
	if (!candidate->name)
		return;
	candidate->is_ruled_out = true;
	candidate->next_look = UINT64_MAX;
	setup->found(setup->context, candidate->pid, candidate->name);
}

/* They take turns, so that a poll costs the same however many there are. */
static void look_at_an_old_one(struct lookout *lookout, uint64_t now)
{
	for (size_t i = 0; i < lookout->count; i++) {
		struct candidate *candidate = &lookout->all[++lookout->turn % lookout->count];

		if (candidate->next_look == UINT64_MAX && !candidate->is_ruled_out) {
			look_at(lookout, candidate, now);
			return;
		}
	}
}

static bool has_process(const struct lookout *lookout, const char *name)
{
	for (size_t i = 0; i < lookout->count; i++)
		if (lookout->all[i].name == name &&
		    lookout->setup.is_running(lookout->setup.context, lookout->all[i].pid))
			return true;
	return false;
}

static bool lacks_a_process(const struct lookout *lookout)
{
	for (size_t i = 0; i < lookout->setup.nr_names; i++)
		if (!has_process(lookout, lookout->setup.names[i]))
			return true;
	return false;
}

uint64_t lookout_poll(struct lookout *lookout, uint64_t now)
{
	bool is_eager = lacks_a_process(lookout);
	uint64_t interval = is_eager ? EAGER_INTERVAL : CALM_INTERVAL;
	pid_t last_id;

	/* Early rather than late, so that it needs no wake-up of its own. */
	if (lookout->has_polled && now - lookout->last_poll < interval / 2)
		return interval;
	last_id = proc_last_id();
	if (last_id != lookout->last_id || !last_id)
		lookout->list_until = now + LONGEST_FORK;
	if (lookout->last_poll <= lookout->list_until)
		list_processes(lookout, now);
	for (size_t i = 0; i < lookout->count; i++)
		if (lookout->all[i].next_look <= now)
			look_at(lookout, &lookout->all[i], now);
	if (is_eager)
		look_at_an_old_one(lookout, now);
	lookout->last_id = last_id;
	lookout->last_poll = now;
	lookout->has_polled = true;
	return interval;
}
