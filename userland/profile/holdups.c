// SPDX-License-Identifier: GPL-2.0
#include "profile/holdups.h"

/* A waker's own waits are followed if they fill this share of the wait that it ended. */
#define CULPRIT_PERCENT 10

/* A waker's waits on one stack, for one reason. */
struct blocker {
	struct key key;
	uint64_t time, count, longest_time;
	struct kept_wait longest;
};

/* What did the holdup's waker do between these times? */
struct question {
	struct holdup *holdup;
	uint64_t from, to;
	struct table blockers;
	struct blocker *worst;
	struct question *next; /* about the same thread, from a later time */
};

void keep_wait(struct kept_wait *kept, const struct interval *interval)
{
	kept->interval = *interval;
	if (!interval->waker)
		return;
	kept->waker = *interval->waker;
	kept->interval.waker = &kept->waker;
}

/* Of the idle waits, these say least: a device has hundreds. */
static bool spans_recording(const struct holdup *holdup)
{
	uint8_t flags = holdup->wait.interval.flags;

	return holdup->comes_last && (flags & PERFDATA_BEGAN_EARLIER) &&
	       (flags & PERFDATA_STILL_WAITING);
}

static int compare_holdups(splay_tree_key left, splay_tree_key right)
{
	const struct holdup *first = (const void *)left, *second = (const void *)right;
	const struct interval *a = &first->wait.interval, *b = &second->wait.interval;
	int order = compare_numbers(b->fired, a->fired);

	order = order ?: compare_numbers(first->comes_last, second->comes_last);
	order = order ?: compare_numbers(spans_recording(first), spans_recording(second));
	order = order ?: compare_numbers(b->end - b->start, a->end - a->start);
	order = order ?: compare_numbers(a->start, b->start);
	order = order ?: compare_numbers(first->thread->id, second->thread->id);
	return order ?: compare_numbers(first->number, second->number);
}

struct holdups holdups_new(size_t wanted, bool ranks_idle)
{
	return (struct holdups){ wanted, ranks_idle,
				 .longest = splay_tree_new(compare_holdups,
							   splay_tree_delete_pointers, NULL) };
}

void holdups_offer(struct holdups *holdups, const struct thread *thread,
		   const struct interval *interval)
{
	struct holdup offered = { thread, .wait.interval = *interval,
				  .comes_last = interval_is_idle(interval) && !holdups->ranks_idle,
				  .number = thread->nr_intervals };
	struct holdup *holdup;

	if (interval->state == STATE_RUNNING || !thread->selected ||
	    (holdups->shortest &&
	     compare_holdups((uintptr_t)&offered, (uintptr_t)holdups->shortest) > 0))
		return;
	if (holdups->shortest)
		splay_tree_remove(holdups->longest, (uintptr_t)holdups->shortest);
	holdup = xmemdup(&offered, sizeof(offered), sizeof(offered));
	keep_wait(&holdup->wait, interval);
	splay_tree_insert(holdups->longest, (uintptr_t)holdup, 0);
	if (++holdups->count >= holdups->wanted)
		holdups->shortest = (const void *)splay_tree_max(holdups->longest)->key;
}

struct holdup *holdups_after(const struct holdups *holdups, const struct holdup *holdup)
{
	splay_tree_node node = holdup ? splay_tree_successor(holdups->longest, (uintptr_t)holdup) :
					splay_tree_min(holdups->longest);

	return node ? (void *)node->key : NULL;
}

static uint64_t overlap(const struct question *question, uint64_t start, uint64_t end)
{
	start = max_u64(start, question->from);
	end = min_u64(end, question->to);
	return end > start ? end - start : 0;
}

static void answer(struct question *question, const struct interval *interval)
{
	uint64_t time = overlap(question, interval->start, interval->ready);
	uint64_t *time_in = question->holdup->waker_time_in;
	struct blocker *blocker;

	time_in[interval->state] += time;
	time_in[PERFDATA_WAIT_RUNNABLE] += overlap(question, interval->ready, interval->end);
	if (interval->state == STATE_RUNNING || !time)
		return;
	blocker = table_get(&question->blockers, stack_id(interval->stack), interval->state,
			    sizeof(*blocker));
	blocker->time += time;
	blocker->count++;
	if (time > blocker->longest_time) {
		blocker->longest_time = time;
		keep_wait(&blocker->longest, interval);
	}
	if (!question->worst || blocker->time > question->worst->time)
		question->worst = blocker;
}

/* A thread's intervals come in order, so a question that one of them has passed is settled. */
static void answer_all(void *by_thread, struct thread *thread, const struct interval *interval)
{
	struct question **at = (struct question **)by_thread + thread->id;

	while (*at && (*at)->from < interval->end) {
		if ((*at)->to <= interval->start) {
			*at = (*at)->next;
			continue;
		}
		answer(*at, interval);
		at = &(*at)->next;
	}
}

static int latest_first(const void *a, const void *b)
{
	return compare_numbers(((const struct question *)b)->from,
			       ((const struct question *)a)->from);
}

static void ask(struct profile *profile, struct question *questions, size_t count)
{
	struct question **by_thread = xcalloc(profile->nr_threads, sizeof(void *));

	sort(questions, count, sizeof(*questions), latest_first);
	for (struct question *question = questions; question < questions + count; question++) {
		struct question **first =
			&by_thread[culprit_of(&question->holdup->wait.interval)->id];

		question->next = *first;
		*first = question;
	}
	profile_load(profile, &(struct listener){ .interval = answer_all, .context = by_thread });
	free(by_thread);
}

/* Adds the next link, and turns the question to that one's waker. False if there is none to ask. */
static bool follow(struct question *question)
{
	const struct blocker *worst = question->worst;
	struct holdup *next = NULL;

	if (worst && worst->time >= (question->to - question->from) / 100 * CULPRIT_PERCENT) {
		next = xcalloc(1, sizeof(*next));
		next->thread = culprit_of(&question->holdup->wait.interval);
		next->blocked = worst->time;
		next->count = worst->count;
		keep_wait(&next->wait, &worst->longest.interval);
		question->holdup->next = next;
	}
	table_clear(&question->blockers);
	if (!next)
		return false;
	*question =
		(struct question){ next, .from = max_u64(question->from, next->wait.interval.start),
				   .to = min_u64(question->to, next->wait.interval.ready) };
	return culprit_of(&next->wait.interval);
}

void holdups_follow(struct holdups *holdups, struct profile *profile)
{
	struct question *questions = NULL;
	size_t count = 0;

	for (struct holdup *at = NULL; (at = holdups_after(holdups, at));)
		if (culprit_of(&at->wait.interval))
			*APPEND(questions, count) =
				(struct question){ at, .from = at->wait.interval.start,
						   .to = at->wait.interval.ready };
	for (int link = 0; link < MAX_CHAIN && count; link++) {
		size_t left = 0;

		ask(profile, questions, count);
		for (size_t i = 0; i < count; i++)
			if (follow(&questions[i]))
				questions[left++] = questions[i];
		count = left;
	}
	free(questions);
}
