// SPDX-License-Identifier: GPL-2.0
/*
 * A made-up machine with a coarse clock writes its records into three queues for each CPU, as perf
 * does. Merged again, they must give the recording that their true order gives. SEED=n runs that
 * seed alone.
 */
#include "capture/clock.h"
#include "capture/ties.h"
#include "lib/heap/names.h"
#include "replay.h"

#include <kselftest.h>

#define NR_SEEDS 96
#define NR_STEPS 1500
#define MAX_CPUS 4
#define FIRST_ID 100
#define MAX_THREADS 40
#define MAX_RECORDS ((2 + MAX_CPUS) * NR_STEPS)

enum {
	TASKS,
	SWITCHES,
	SAMPLES,
	NR_KINDS
};

enum state {
	GONE,
	BLOCKED,
	RUNNABLE,
	RUNNING,
};

enum quirks {
	PLAIN,
	ROAMS, /* a thread may run on several CPUs within one step of the clock */
	STRAYS, /* that, and each wake-up is copied to every other CPU's queue */
};

static const char *const stacks[] = { "__schedule futex_wait", "__schedule io_schedule",
				      "__schedule pipe_read", "__schedule do_sys_poll" };

struct queued {
	struct record record;
	const char *stack;
	int queue;
};

static struct world {
	unsigned int seed, nr_cpus;
	enum quirks quirks;
	bool copies; /* each wake-up comes through two watches */
	uint64_t now;
	struct {
		enum state state;
		unsigned int cpu;
		uint64_t ran; /* when it last came in */
	} threads[MAX_THREADS];
	int nr_threads;
	int running[MAX_CPUS]; /* or -1 */
	struct queued records[MAX_RECORDS];
	size_t count;
} world;

/* Of each thread: milliseconds by state, and how many waits and wakers it had. */
struct outcome {
	struct {
		uint64_t time_in[PERFDATA_NR_WAITS];
		uint64_t life, waits, stackless, wakers;
	} threads[MAX_THREADS];
	uint64_t lost;
};

static unsigned int random_below(unsigned int limit)
{
	return rand_r(&world.seed) / 16 % limit;
}

static struct record *add(unsigned int cpu, int kind, enum record_type type, const char *stack)
{
	pid_t tid = world.running[cpu] < 0 ? 0 : FIRST_ID + world.running[cpu];

	world.records[world.count] = (struct queued){
		{ type, { tid, tid, world.now, cpu, 0, 0 }, .watch = FIRST_ID },
		.stack = stack,
		.queue = cpu * NR_KINDS + kind,
	};
	return &world.records[world.count++].record;
}

static void leave(unsigned int cpu, enum state state)
{
	if (state == GONE) {
		add(cpu, TASKS, RECORD_EXIT, NULL);
	} else {
		add(cpu, SAMPLES, RECORD_WAIT_STACK, stacks[random_below(ARRAY_SIZE(stacks))]);
		add(cpu, SWITCHES, state == BLOCKED ? RECORD_BLOCKED : RECORD_PREEMPTED, NULL);
	}
	world.threads[world.running[cpu]].state = state;
	world.running[cpu] = -1;
}

static void wake(unsigned int cpu, int thread)
{
	bool idle = world.running[cpu] < 0;

	for (int outside = idle; outside <= (idle || world.copies); outside++) {
		struct record *record =
			add(cpu, SAMPLES, RECORD_WAKEUP + outside, "try_to_wake_up");

		record->other.tid = FIRST_ID + thread;
		record->in_interrupt = idle;
		record->watch = outside ? WATCH_ALL : FIRST_ID;
	}
	for (unsigned int i = 1; world.quirks == STRAYS && i < world.nr_cpus; i++) {
		world.records[world.count] = world.records[world.count - 1];
		world.records[world.count++].queue = (cpu + i) % world.nr_cpus * NR_KINDS + SAMPLES;
	}
	world.threads[thread].state = RUNNABLE;
}

static void come_in(unsigned int cpu, int thread)
{
	if (world.quirks == PLAIN && world.threads[thread].ran == world.now &&
	    world.threads[thread].cpu != cpu)
		return;
	world.threads[thread].state = RUNNING;
	world.threads[thread].cpu = cpu;
	world.threads[thread].ran = world.now;
	world.running[cpu] = thread;
	add(cpu, SWITCHES, RECORD_SWITCHED_IN, NULL);
}

static void step(unsigned int steps_a_tick)
{
	unsigned int cpu = random_below(world.nr_cpus), choice = random_below(40);
	int other = random_below(world.nr_threads);

	world.now += !random_below(steps_a_tick);
	if (choice < 20 && world.threads[other].state == BLOCKED) {
		wake(cpu, other);
	} else if (world.running[cpu] < 0) {
		if (world.threads[other].state == RUNNABLE)
			come_in(cpu, other);
	} else if (choice == 20 && world.nr_threads < MAX_THREADS) {
		add(cpu, TASKS, RECORD_FORK, NULL)->other = MAIN(FIRST_ID + world.nr_threads);
		world.threads[world.nr_threads++].state = RUNNABLE;
	} else if (choice == 21 && world.running[cpu]) {
		leave(cpu, GONE);
	} else if (choice > 21) {
		leave(cpu, choice % 4 ? BLOCKED : RUNNABLE);
	} else {
		add(cpu, SAMPLES, RECORD_SAMPLE, "pipe_write");
	}
}

static void feed_queued(const struct queued *queued)
{
	struct record record = queued->record;

	if (queued->stack)
		record.sample = in_kernel(queued->stack);
	feed(record.stamp.time, MAIN(record.stamp.tid), record);
}

static void feed_true_order(struct ties *ties __always_unused, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		feed_queued(&world.records[i]);
}

static void feed_queue_by_queue(struct ties *ties __always_unused, size_t first, size_t end)
{
	for (int queue = 0; queue < MAX_CPUS * NR_KINDS; queue++)
		for (size_t i = first; i < end; i++)
			if (world.records[i].queue == queue)
				feed_queued(&world.records[i]);
}

static void feed_merged(struct ties *ties, size_t first, size_t end)
{
	static const struct queued *added[MAX_RECORDS];
	int count = 0, next;

	if (end == first + 1) {
		ties_note(ties, &world.records[first].record);
		feed_queued(&world.records[first]);
		return;
	}
	for (int queue = 0; queue < MAX_CPUS * NR_KINDS; queue++) {
		for (size_t i = first; i < end; i++) {
			if (world.records[i].queue != queue)
				continue;
			ties_add(ties, &world.records[i].record, queue);
			added[count++] = &world.records[i];
		}
	}
	while ((next = ties_next(ties)) >= 0)
		feed_queued(added[next]);
}

static void account(struct outcome *outcome, pid_t tid, unsigned int state, uint64_t time)
{
	outcome->threads[tid - FIRST_ID].time_in[state] += time / NSEC_PER_MSEC;
	outcome->threads[tid - FIRST_ID].life += time / NSEC_PER_MSEC;
}

static struct outcome outcome_of(void (*feed_tied)(struct ties *, size_t, size_t))
{
	/* Like a timeline, they last as long as their program. */
	static struct ties **all;
	static size_t count;
	struct outcome outcome = {};

	replay_begin(FIRST_ID);
	*APPEND(all, count) = ties_new();
	for (size_t first = 0, end = 0; first < world.count; first = end) {
		while (end < world.count && world.records[end].record.stamp.time ==
						    world.records[first].record.stamp.time)
			end++;
		feed_tied(all[count - 1], first, end);
	}
	finish(world.now + 1);

	for (const struct written *at = replay.written; at < replay.written + replay.count; at++) {
		const struct perfdata_sample *wait = &at->record.sample;
		pid_t tid = at->record.stamp.tid;

		if (at->record.type == PERFDATA_SPAN) {
			account(&outcome, at->span.tid, at->span.state,
				at->span.end - at->span.start);
		} else if (at->record.type == PERFDATA_WAKER) {
			outcome.threads[at->waker.woken_tid - FIRST_ID].wakers++;
		} else if (at->record.type == PERF_RECORD_SAMPLE && wait->trailer.wait) {
			account(&outcome, tid, wait->trailer.wait,
				wait->period - wait->trailer.runnable);
			account(&outcome, tid, PERFDATA_WAIT_RUNNABLE, wait->trailer.runnable);
			outcome.threads[tid - FIRST_ID].waits++;
			outcome.threads[tid - FIRST_ID].stackless += !at->record.nr;
		}
	}
	outcome.lost = total_lost();
	return outcome;
}

static void run_world(unsigned int seed, enum quirks quirks)
{
	static const unsigned int steps_a_tick[] = { 1, 3, 30, 300 };

	memset(&world, 0, sizeof(world));
	world.seed = seed;
	world.nr_cpus = 1 + seed % MAX_CPUS;
	world.quirks = quirks;
	world.copies = random_below(2);
	world.now = 1;
	memset(world.running, -1, sizeof(world.running));
	world.running[0] = 0;
	world.threads[world.nr_threads++].state = RUNNING;
	for (int i = 0; i < NR_STEPS; i++)
		step(steps_a_tick[seed / MAX_CPUS % ARRAY_SIZE(steps_a_tick)]);
}

/* Which of two CPUs a thread ran on first is in no record, so neither is its last wait's stack. */
static bool agree(const struct outcome *a, const struct outcome *b)
{
	for (int i = 0; i < MAX_THREADS; i++)
		if (a->threads[i].life != b->threads[i].life ||
		    a->threads[i].waits != b->threads[i].waits ||
		    a->threads[i].stackless != b->threads[i].stackless ||
		    a->threads[i].time_in[0] != b->threads[i].time_in[0])
			return false;
	return a->lost == b->lost && (world.quirks != PLAIN || !memcmp(a, b, sizeof(*a)));
}

/* In how many of the runs the order gives another recording than the true one does. */
static unsigned int disagreements(void (*feed_tied)(struct ties *, size_t, size_t),
				  enum quirks quirks)
{
	const char *only = getenv("SEED");
	unsigned int first = only ? strtoul(only, NULL, 10) : 1, count = 0;

	for (unsigned int seed = first; seed < first + (only ? 1 : NR_SEEDS); seed++) {
		struct outcome truth, outcome;

		run_world(seed, quirks);
		truth = outcome_of(feed_true_order);
		outcome = outcome_of(feed_tied);
		if (!truth.lost && agree(&truth, &outcome))
			continue;
		if (!count++ && feed_tied == feed_merged)
			ksft_print_msg("SEED=%u is the first that disagrees\n", seed);
	}
	ksft_print_msg("%u runs disagree\n", count);
	return count;
}

/* Each reading takes 7 us, but the third is preempted for a long time. */
static uint64_t read_clock(void *step)
{
	static uint64_t time, readings;

	time += ++readings == 3 ? NSEC_PER_SEC : 7000;
	return time - time % *(uint64_t *)step;
}

static bool step_is_stated(uint64_t step, const char *text)
{
	const char *const *notes;
	size_t before = get_notes(&notes);
	uint64_t measured = measure_clock_step(read_clock, &step);

	if (!text)
		return !measured && get_notes(&notes) == before;
	return measured == step && get_notes(&notes) == before + 1 && strstr(notes[before], text);
}

int main(void)
{
	ksft_print_header();
	ksft_set_plan(6);
	ksft_test_result(disagreements(feed_queue_by_queue, PLAIN), "time alone is not enough\n");
	ksft_test_result(!disagreements(feed_merged, PLAIN),
			 "every wait has its true length, reason and wake-up\n");
	ksft_test_result(!disagreements(feed_merged, ROAMS),
			 "a thread on several CPUs in one step loses and doubles no wait\n");
	ksft_test_result(!disagreements(feed_merged, STRAYS),
			 "a wake-up in another CPU's queue costs no wait its stack\n");
	ksft_test_result(step_is_stated(30518, "steps by 30.52 us") &&
				 step_is_stated(10 * NSEC_PER_MSEC, "steps by 10 ms"),
			 "a coarse clock's step is measured and stated\n");
	ksft_test_result(step_is_stated(41, NULL), "a fine clock gets no notice\n");
	ksft_finished();
}
