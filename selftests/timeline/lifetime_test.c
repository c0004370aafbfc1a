// SPDX-License-Identifier: GPL-2.0
/*
 * A made-up scheduler runs threads at random, and notes where their time goes. The recording must
 * say the same. SEED=n runs that seed alone.
 */
#include "replay.h"

#include <kselftest.h>

#define NR_SEEDS 200
#define NR_STEPS 2000
#define FIRST_ID 100
#define NR_IDS 12 /* few, so that they are soon used again */
#define RUNNING PERFDATA_WAIT_NONE
#define RUNNABLE PERFDATA_WAIT_RUNNABLE

enum losses {
	LOSE_NOTHING,
	LOSE_STACKS,
	LOSE_SWITCHES,
};

static const char *const stacks[PERFDATA_NR_WAITS] = {
	[PERFDATA_WAIT_LOCK] = "__schedule futex_wait",
	[PERFDATA_WAIT_IO] = "__schedule io_schedule",
	[PERFDATA_WAIT_FAULT] = "__schedule io_schedule do_page_fault",
	[PERFDATA_WAIT_SLEEP] = "__schedule hrtimer_nanosleep",
	[PERFDATA_WAIT_POLL] = "__schedule do_sys_poll",
	[PERFDATA_WAIT_IPC] = "__schedule pipe_read",
	[PERFDATA_WAIT_CHILD] = "__schedule do_wait",
	[PERFDATA_WAIT_OTHER] = "__schedule n_tty_read",
};

/* One thread, from its fork to its exit. Times are in milliseconds. */
struct life {
	struct thread_id id;
	uint64_t born, died, since;
	enum perfdata_wait state;
	uint64_t time_in[PERFDATA_NR_WAITS];
	/* By the recording. */
	uint64_t recorded_in[PERFDATA_NR_WAITS];
	uint64_t recorded_until;
	bool overlaps;
};

static struct world {
	unsigned int seed;
	enum losses losses;
	uint64_t now;
	struct life lives[NR_STEPS + 1];
	size_t nr_lives;
	struct life *alive[NR_IDS];
} world;

static unsigned int random_below(unsigned int limit)
{
	return rand_r(&world.seed) / 16 % limit;
}

static bool is_lost(enum losses kind)
{
	return world.losses == kind && !random_below(10);
}

static void enter(struct life *life, enum perfdata_wait state)
{
	life->time_in[life->state] += world.now - life->since;
	life->since = world.now;
	life->died = world.now;
	life->state = state;
}

static void be_born(struct thread_id id, enum perfdata_wait state)
{
	struct life *life = &world.lives[world.nr_lives++];

	*life = (struct life){ .id = id, .born = world.now, .since = world.now, .state = state };
	world.alive[id.tid - FIRST_ID] = life;
}

static void switch_to(struct life *life, enum perfdata_wait state, enum record_type type)
{
	if (!is_lost(LOSE_SWITCHES))
		FEED(world.now, life->id, .type = type);
	enter(life, state);
}

/* As in the kernel, a process keeps its id for as long as any of its threads lives. */
static bool is_free(pid_t id)
{
	for (size_t i = 0; i < NR_IDS; i++)
		if (world.alive[i] &&
		    (world.alive[i]->id.tid == id || world.alive[i]->id.pid == id))
			return false;
	return true;
}

static void act(struct life *life)
{
	enum perfdata_wait reason = PERFDATA_WAIT_LOCK + random_below(PERFDATA_NR_WAITS - 2);
	pid_t tid = FIRST_ID + random_below(NR_IDS);
	struct life *other = world.alive[tid - FIRST_ID];
	struct thread_id child = { random_below(2) ? tid : life->id.pid, tid };

	switch (random_below(8)) {
	case 0:
	case 1:
		if (is_lost(LOSE_STACKS))
			reason = PERFDATA_WAIT_OTHER;
		else
			FEED(world.now, life->id, .type = RECORD_WAIT_STACK,
			     .sample = in_kernel(stacks[reason]));
		switch_to(life, reason, RECORD_BLOCKED);
		break;
	case 2:
		switch_to(life, RUNNABLE, RECORD_PREEMPTED);
		break;
	case 3:
		if (!other || other->state <= RUNNABLE)
			break;
		FEED(world.now, life->id, .type = RECORD_WAKEUP, .other.tid = tid,
		     .sample = in_kernel("try_to_wake_up"));
		enter(other, RUNNABLE);
		break;
	case 4:
		if (!is_free(tid))
			break;
		FEED(world.now, life->id, .type = RECORD_FORK, .other = child);
		be_born(child, RUNNABLE);
		break;
	case 5:
		/* The first thread stays, so that the world never ends early. */
		if (life == world.lives || random_below(3))
			break;
		FEED(world.now, life->id, .type = RECORD_EXIT);
		FEED(world.now, life->id, .type = RECORD_BLOCKED);
		enter(life, RUNNING);
		world.alive[life->id.tid - FIRST_ID] = NULL;
		break;
	case 6:
		FEED(world.now, life->id,
		     .type = life->id.pid == life->id.tid ? RECORD_EXEC : RECORD_NAME,
		     .other = life->id, .name = "renamed");
		break;
	default:
		FEED(world.now, life->id, .type = RECORD_SAMPLE, .sample = in_kernel("pipe_write"));
	}
}

static void step(void)
{
	struct life *life = world.alive[random_below(NR_IDS)];

	/* Often no time passes, as on a kernel with a coarse clock. */
	world.now += random_below(3) * random_below(10);
	if (!random_below(20))
		checkpoint(world.now);
	if (!life)
		return;
	if (life->state == RUNNING) {
		act(life);
	} else if (life->state == RUNNABLE) {
		switch_to(life, RUNNING, RECORD_SWITCHED_IN);
	} else if (!random_below(3)) {
		FEED(world.now, MAIN(0), .type = RECORD_OUTSIDE_WAKEUP, .watch = WATCH_ALL,
		     .other.tid = life->id.tid, .in_interrupt = true);
		enter(life, RUNNABLE);
	}
}

static void account(struct life *life, unsigned int state, uint64_t from, uint64_t to)
{
	from = (from - START) / NSEC_PER_MSEC;
	to = (to - START) / NSEC_PER_MSEC;
	life->overlaps |=
		from < max_u64(life->born, life->recorded_until) || to > life->died || to < from;
	life->recorded_in[state] += to - from;
	life->recorded_until = to;
}

/* Forks come in the order of the lives, so each tells which life has its id from then on. */
static void read_recording(void)
{
	struct life *lives[NR_IDS] = { world.lives }, *next = world.lives + 1;

	for (const struct written *at = replay.written; at < replay.written + replay.count; at++) {
		const struct perfdata_sample *wait = &at->record.sample;
		uint64_t end = at->record.stamp.time;
		pid_t tid = at->record.stamp.tid;

		if (at->record.type == PERF_RECORD_FORK) {
			lives[tid - FIRST_ID] = next++;
		} else if (at->record.type == PERFDATA_SPAN) {
			account(lives[at->span.tid - FIRST_ID],
				at->span.state == PERFDATA_STARTING ? RUNNABLE : RUNNING,
				at->span.start, at->span.end);
		} else if (at->record.type == PERF_RECORD_SAMPLE && wait->trailer.wait) {
			account(lives[tid - FIRST_ID], wait->trailer.wait, end - wait->period,
				end - wait->trailer.runnable);
			account(lives[tid - FIRST_ID], RUNNABLE, end - wait->trailer.runnable, end);
		}
	}
}

/* Where switches were lost, time may be missing or misplaced, but is never missing in silence. */
static const char *fault_in(const struct life *life)
{
	uint64_t sum = 0;

	for (int state = 0; state < PERFDATA_NR_WAITS; state++)
		sum += life->recorded_in[state];
	if (life->overlaps)
		return "its spans and waits overlap, or lie outside its life";
	if (sum != life->died - life->born && !(world.losses == LOSE_SWITCHES && total_lost()))
		return "its states do not add up to its lifetime";
	if (world.losses != LOSE_SWITCHES &&
	    memcmp(life->recorded_in, life->time_in, sizeof(life->time_in)))
		return "its time is in the wrong states";
	return NULL;
}

static bool holds_for(unsigned int seed, enum losses losses)
{
	memset(&world, 0, sizeof(world));
	world.seed = seed;
	world.losses = losses;
	replay_begin(FIRST_ID);
	be_born(MAIN(FIRST_ID), RUNNING);
	for (int i = 0; i < NR_STEPS; i++)
		step();
	finish(world.now);
	for (size_t i = 0; i < NR_IDS; i++)
		if (world.alive[i])
			enter(world.alive[i], RUNNING);

	read_recording();
	for (const struct life *life = world.lives; life < world.lives + world.nr_lives; life++) {
		if (!fault_in(life))
			continue;
		ksft_print_msg("SEED=%u: thread %d, born at %llu ms: %s\n", seed, life->id.tid,
			       (unsigned long long)life->born, fault_in(life));
		return false;
	}
	return losses == LOSE_SWITCHES || !total_lost();
}

static bool holds(enum losses losses)
{
	const char *only = getenv("SEED");
	size_t nr_lives = 0;

	if (only)
		return holds_for(strtoul(only, NULL, 10), losses);
	for (unsigned int seed = 1; seed <= NR_SEEDS; seed++) {
		if (!holds_for(seed, losses))
			return false;
		nr_lives += world.nr_lives;
	}
	ksft_print_msg("%zu threads in %d runs\n", nr_lives, NR_SEEDS);
	return nr_lives > NR_SEEDS * NR_IDS; /* or ids were hardly ever used again */
}

int main(void)
{
	ksft_print_header();
	ksft_set_plan(3);
	ksft_test_result(holds(LOSE_NOTHING), "each thread's states add up to its lifetime\n");
	ksft_test_result(holds(LOSE_STACKS), "lost stacks lose reasons, and no time\n");
	ksft_test_result(holds(LOSE_SWITCHES), "lost switches never count a moment twice\n");
	ksft_finished();
}
