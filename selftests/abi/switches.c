// SPDX-License-Identifier: GPL-2.0
/* Every context switch gives its sample, a record going out and a record coming in. */
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event.h"

#define ROUNDS 100
#define SLEEP_NS 2000000

/* One thread's story, which must go: sample, out, in, sample, out, in... */
struct story {
	uint32_t tid;
	enum {
		UNKNOWN,
		RUNNING,
		SAMPLED,
		AWAY
	} state;
	int blocked, preempted, long_waits;
	uint64_t left_at;
};

static struct event open_switches(pid_t pid, bool inherit)
{
	struct perf_event_attr attr =
		sampling(PERF_COUNT_SW_CONTEXT_SWITCHES,
			 PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU, 0);

	attr.disabled = 0;
	attr.inherit = inherit;
	attr.sample_id_all = 1;
	attr.context_switch = 1;
	pin_to_cpu(0);
	return open_event(attr, pid, 0, 64);
}

static void follow(struct story *story, const struct record *record)
{
	bool preempted = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	if (record->header.type == PERF_RECORD_SAMPLE) {
		CHECK(story->state == RUNNING || story->state == UNKNOWN);
		story->state = SAMPLED;
	} else if (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
		CHECK(story->state == SAMPLED || story->state == UNKNOWN);
		story->state = AWAY;
		story->left_at = record->time;
		story->preempted += preempted;
		story->blocked += !preempted;
	} else {
		CHECK(story->state == AWAY || story->state == UNKNOWN);
		CHECK(!preempted);
		story->long_waits +=
			story->state == AWAY && record->time - story->left_at > SLEEP_NS / 2;
		story->state = RUNNING;
	}
}

static void read_stories(struct event *event, struct story *stories, size_t count)
{
	struct record record;

	while (next_record(event, &record)) {
		CHECK(record.header.type == PERF_RECORD_SAMPLE ||
		      record.header.type == PERF_RECORD_SWITCH);
		for (size_t i = 0; i < count; i++) {
			if (stories[i].tid == record.tid)
				follow(&stories[i], &record);
		}
	}
}

static void sleep_and_check(void)
{
	struct event event = open_switches(0, false);
	struct story story = { .tid = getpid() };

	for (int i = 0; i < ROUNDS; i++)
		usleep(SLEEP_NS / 1000);
	read_stories(&event, &story, 1);
	/* On a loaded host, the timer can expire before the guest has gone to sleep. */
	CHECK(story.blocked > ROUNDS / 2);
	CHECK(story.long_waits > ROUNDS / 2);
}

TEST(switch_records_frame_each_sleep)
{
	sleep_and_check();
}

TEST(switch_records_without_privilege)
{
	unprivileged(sleep_and_check);
}

static void spin(void)
{
	for (;;)
		sched_yield();
}

TEST(switch_records_flag_preemption)
{
	struct event event = open_switches(0, false);
	struct story story = { .tid = getpid() };

	spawn(spin);
	for (int i = 0; story.preempted < 10; i++) {
		CHECK(i < 100000);
		sched_yield();
		read_stories(&event, &story, 1);
	}
	CHECK(story.blocked < story.preempted / 2);
}

static int pipes[2][2];
static struct story players[2];

static void *play(void *story)
{
	int side = (struct story *)story - players;
	char ball = 0;

	players[side].tid = syscall(SYS_gettid);
	for (int i = 0; i < ROUNDS; i++) {
		CHECK(side || write(pipes[1][1], &ball, 1) == 1);
		CHECK_EQ(read(pipes[side][0], &ball, 1), 1);
		CHECK(!side || write(pipes[0][1], &ball, 1) == 1);
	}
	return NULL;
}

/* Between such threads, the kernel swaps the contexts instead of rescheduling the events. */
static void play_and_check(void)
{
	struct event event = open_switches(0, true);
	pthread_t threads[2];

	CHECK(!pipe(pipes[0]) && !pipe(pipes[1]));
	for (int side = 0; side < 2; side++)
		CHECK(!pthread_create(&threads[side], NULL, play, &players[side]));
	for (int side = 0; side < 2; side++)
		CHECK(!pthread_join(threads[side], NULL));
	read_stories(&event, players, 2);
	for (int side = 0; side < 2; side++)
		CHECK(players[side].blocked + players[side].preempted >= ROUNDS - 1);
}

TEST(switch_records_between_threads_that_share_an_inherited_context)
{
	play_and_check();
}

TEST(switch_records_between_threads_without_privilege)
{
	unprivileged(play_and_check);
}

TEST(cpu_wide_switch_records_name_the_other_task)
{
	struct record record, out = { 0 };
	struct event event;
	int ours = 0;

	need_root();
	event = open_switches(-1, false);
	for (int i = 0; i < ROUNDS; i++)
		usleep(SLEEP_NS / 1000);
	disable(&event);
	while (next_record(&event, &record)) {
		if (record.header.type == PERF_RECORD_SAMPLE)
			continue;
		CHECK_EQ(record.header.type, PERF_RECORD_SWITCH_CPU_WIDE);
		if (record.header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
			CHECK(!out.header.type);
			out = record;
		} else if (out.header.type) {
			CHECK_EQ(record.pid, out.other_pid);
			CHECK_EQ(record.tid, out.other_tid);
			CHECK(record.other_tid == out.tid || record.other_tid == UINT32_MAX);
			ours += record.tid == (uint32_t)getpid();
			out.header.type = 0;
		}
	}
	CHECK(ours > ROUNDS / 2);
}

TEST(switch_records_come_only_when_asked_and_enabled)
{
	struct event asked = open_switches(0, false), unasked;
	struct perf_event_attr attr = asked.attr;
	struct record record;

	attr.context_switch = 0;
	unasked = open_event(attr, 0, 0, 4);
	disable(&asked);
	while (next_record(&asked, &record))
		;
	usleep(20000);
	CHECK(!next_record(&asked, &record));
	while (next_record(&unasked, &record))
		CHECK_EQ(record.header.type, PERF_RECORD_SAMPLE);
}
