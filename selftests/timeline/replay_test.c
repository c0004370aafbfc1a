// SPDX-License-Identifier: GPL-2.0
/* Short runs of a source's records, and what the recording must then hold. */
#include "replay.h"

#include <kselftest.h>

#define APP MAIN(100)
#define WORKER THREAD(100, 101)
#define CHILD MAIN(200)

/* ARM's numbers. */
#define NR_RESTART 0
#define NR_READ 3
#define NR_GETPID 20
#define NR_FUTEX 240

static bool failed;

static void expect_equal(int64_t got, int64_t wanted, const char *what, int line)
{
	if (got == wanted)
		return;
	ksft_print_msg("line %d: %s is %lld, not %lld\n", line, what, (long long)got,
		       (long long)wanted);
	failed = true;
}

#define EXPECT_EQ(got, wanted) expect_equal(got, wanted, #got, __LINE__)
#define EXPECT(condition) expect_equal(!!(condition), true, #condition, __LINE__)

/* One that is missing reads as zeros, and has failed the test. */
static const struct written *require(uint32_t type, pid_t tid, size_t n, int line)
{
	static const struct written nothing;

	expect_equal(!!nth(type, tid, n), true, "the presence of the record", line);
	return nth(type, tid, n) ?: &nothing;
}

#define NTH(type, tid, n) require(type, tid, n, __LINE__)
#define WAIT(tid, n) (&NTH(PERF_RECORD_SAMPLE, tid, n)->record.sample)
#define MS(milliseconds) ((milliseconds)*NSEC_PER_MSEC)

static void expect_wait(pid_t tid, size_t n, uint64_t from, uint64_t to, enum perfdata_wait reason,
			int line)
{
	const struct perfdata_record *wait = &require(PERF_RECORD_SAMPLE, tid, n, line)->record;

	expect_equal(wait->stamp.id, WAITS_ID, "the wait's event", line);
	expect_equal(wait->stamp.time - START, MS(to), "the wait's end", line);
	expect_equal(wait->sample.period, MS(to - from), "the wait's length", line);
	expect_equal(wait->sample.trailer.wait, reason, "the wait's reason", line);
}

static void expect_span(pid_t tid, size_t n, uint64_t from, uint64_t to, enum perfdata_state state,
			int line)
{
	const struct perfdata_span *span = &require(PERFDATA_SPAN, tid, n, line)->span;

	expect_equal(span->start - START, MS(from), "the span's start", line);
	expect_equal(span->end - START, MS(to), "the span's end", line);
	expect_equal(span->state, state, "the span's state", line);
}

#define EXPECT_WAIT(tid, n, from, to, why) \
	expect_wait(tid, n, from, to, PERFDATA_WAIT_##why, __LINE__)
#define EXPECT_SPAN(tid, n, from, to, state) \
	expect_span(tid, n, from, to, PERFDATA_##state, __LINE__)

static void switch_in(uint64_t time, struct thread_id id)
{
	FEED(time, id, .type = RECORD_SWITCHED_IN);
}

static void start(uint64_t time, struct thread_id parent, struct thread_id id)
{
	FEED(time, parent, .type = RECORD_FORK, .other = id);
	switch_in(time, id);
}

static void wake(uint64_t time, struct thread_id waker, pid_t woken, enum record_type type)
{
	FEED(time, waker, .type = type, .other.tid = woken,
	     .watch = type == RECORD_OUTSIDE_WAKEUP ? WATCH_ALL : 0,
	     .sample = type == RECORD_OUTSIDE_WAKEUP ?
			       in_kernel("try_to_wake_up pipe_write") :
			       in_syscall("try_to_wake_up pipe_write", 4, 0));
}

/* A futex wait with no kernel frames has its reason only if the program's code is known. */
static bool knows_program(uint64_t time, struct thread_id id)
{
	block(time, id, in_syscall("", NR_FUTEX, 0));
	switch_in(time, id);
	return replay.written[replay.count - 1].record.sample.trailer.wait == PERFDATA_WAIT_LOCK;
}

static void wait_stands_at_its_end_between_two_spans(void)
{
	map_program(0, APP);
	block(10, APP, in_syscall("__schedule futex_wait", NR_FUTEX, 0));
	switch_in(40, APP);
	FEED(45, APP, .type = RECORD_EXIT);
	finish(50);

	EXPECT_SPAN(100, 0, 0, 10, RUNNING);
	EXPECT_WAIT(100, 0, 10, 40, LOCK);
	EXPECT_SPAN(100, 1, 40, 45, RUNNING);
	EXPECT(!nth(PERFDATA_SPAN, 0, 2) && !nth(PERF_RECORD_SAMPLE, 0, 1) && !total_lost());
	EXPECT_EQ(WAIT(100, 0)->trailer.flags, PERFDATA_IDLE);
	EXPECT_EQ(NTH(PERF_RECORD_SAMPLE, 100, 0)->callchain[0], PERF_CONTEXT_KERNEL);
	EXPECT_EQ(NTH(PERF_RECORD_SAMPLE, 100, 0)->callchain[3], PERF_CONTEXT_USER);
	EXPECT_EQ(NTH(PERF_RECORD_SAMPLE, 100, 0)->callchain[4], AFTER_SVC);
}

static void reason_comes_from_the_kernel_frames(void)
{
	block(0, APP, in_kernel("__schedule futex_wait"));
	switch_in(1, APP);
	block(1, APP, in_kernel("__schedule io_schedule"));
	switch_in(2, APP);
	block(2, APP, in_kernel("__schedule io_schedule do_page_fault"));
	switch_in(3, APP);
	block(3, APP, in_kernel("__schedule hrtimer_nanosleep"));
	switch_in(4, APP);
	block(4, APP, in_kernel("__schedule do_sys_poll"));
	switch_in(5, APP);
	block(5, APP, in_kernel("__schedule pipe_read"));
	switch_in(6, APP);
	block(6, APP, in_kernel("__schedule do_wait"));
	switch_in(7, APP);
	block(7, APP, in_kernel("__schedule n_tty_read"));
	switch_in(8, APP);

	EXPECT_WAIT(100, 0, 0, 1, LOCK);
	EXPECT_WAIT(100, 1, 1, 2, IO);
	EXPECT_WAIT(100, 2, 2, 3, FAULT);
	EXPECT_WAIT(100, 3, 3, 4, SLEEP);
	EXPECT_WAIT(100, 4, 4, 5, POLL);
	EXPECT_WAIT(100, 5, 5, 6, IPC);
	EXPECT_WAIT(100, 6, 6, 7, CHILD);
	EXPECT_WAIT(100, 7, 7, 8, OTHER);
}

static void reason_comes_from_the_system_call_if_frames_say_nothing(void)
{
	static const struct {
		const char *frames;
		uint32_t number, argument;
		enum perfdata_wait reason;
	} calls[] = {
		{ "", NR_FUTEX, 0, PERFDATA_WAIT_LOCK },
		{ "__schedule", NR_READ, FD_PIPE, PERFDATA_WAIT_IPC },
		{ "", NR_READ, FD_FILE, PERFDATA_WAIT_IO },
		{ "", NR_READ, FD_TERMINAL, PERFDATA_WAIT_OTHER },
		{ "", NR_READ, 99, PERFDATA_WAIT_OTHER },
		{ "", NR_GETPID, FD_PIPE, PERFDATA_WAIT_OTHER },
		{ "__schedule do_page_fault", NR_FUTEX, 0, PERFDATA_WAIT_FAULT },
	};
	struct sample past_the_call = in_syscall("", NR_FUTEX, 0);

	map_program(0, APP);
	past_the_call.regs.r[UNWIND_PC] += 4;
	block(0, APP, past_the_call);
	switch_in(1, APP);
	EXPECT_WAIT(100, 0, 0, 1, OTHER);
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		block(1, APP, in_syscall(calls[i].frames, calls[i].number, calls[i].argument));
		switch_in(1, APP);
		EXPECT_EQ(WAIT(100, i + 1)->trailer.wait, calls[i].reason);
	}
}

static void wait_that_is_not_the_calls_own_has_no_reason(void)
{
	map_program(0, APP);
	block(0, APP, in_syscall("__schedule ptrace_stop", NR_FUTEX, 0));
	switch_in(1, APP);
	block(1, APP, in_kernel("__schedule copy_process do_fork"));
	switch_in(2, APP);
	block(2, APP, in_kernel("__schedule do_fork"));
	switch_in(3, APP);

	EXPECT_WAIT(100, 0, 0, 1, OTHER);
	EXPECT_WAIT(100, 1, 1, 2, OTHER);
	EXPECT_WAIT(100, 2, 2, 3, CHILD);
}

static void restarted_call_keeps_its_reason(void)
{
	struct sample stopped = in_syscall("", NR_RESTART, 0);

	/* An old kernel has already put the PC back on the call. */
	stopped.regs.r[UNWIND_PC] -= 4;
	map_program(0, APP);
	block(0, APP, in_syscall("", NR_FUTEX, 0));
	switch_in(1, APP);
	block(1, APP, stopped);
	switch_in(2, APP);
	block(2, APP, in_syscall("", NR_RESTART, 0));
	switch_in(3, APP);

	EXPECT_WAIT(100, 1, 1, 2, OTHER);
	EXPECT_WAIT(100, 2, 2, 3, LOCK);
}

static void preempted_thread_is_runnable_and_has_no_waker(void)
{
	start(0, APP, WORKER);
	FEED(5, APP, .type = RECORD_WAIT_STACK, .sample = in_kernel("__schedule futex_wait"));
	FEED(5, APP, .type = RECORD_PREEMPTED);
	wake(6, WORKER, 100, RECORD_WAKEUP);
	switch_in(9, APP);

	EXPECT_WAIT(100, 0, 5, 9, RUNNABLE);
	EXPECT(!nth(PERFDATA_WAKER, 0, 0));
}

static void kernel_symbol_is_written_once_before_its_use(void)
{
	for (int i = 0; i < 2; i++)
		FEED(i, APP, .type = RECORD_SAMPLE, .sample = in_kernel("pipe_write"));

	EXPECT(!strcmp(NTH(PERF_RECORD_KSYMBOL, 0, 0)->text, "pipe_write"));
	EXPECT(NTH(PERF_RECORD_KSYMBOL, 0, 0) < NTH(PERF_RECORD_SAMPLE, 100, 0));
	EXPECT(!nth(PERF_RECORD_KSYMBOL, 0, 1));
	EXPECT_EQ(NTH(PERF_RECORD_SAMPLE, 100, 1)->record.stamp.id, CLOCK_ID);
	EXPECT_EQ(WAIT(100, 1)->trailer.wait, PERFDATA_WAIT_NONE);
}

static void long_wait_is_announced_once_and_cut_at_the_end(void)
{
	block(100, APP, in_kernel("__schedule pipe_read"));
	checkpoint(500);
	EXPECT(!nth(PERFDATA_OPEN_WAIT, 0, 0));
	checkpoint(750);
	checkpoint(1000);
	finish(1100);

	EXPECT_EQ(NTH(PERFDATA_OPEN_WAIT, 100, 0)->record.sample.period, MS(650));
	EXPECT(!nth(PERFDATA_OPEN_WAIT, 0, 1));
	EXPECT_WAIT(100, 0, 100, 1100, IPC);
	EXPECT_EQ(WAIT(100, 0)->trailer.flags, PERFDATA_STILL_WAITING | PERFDATA_IDLE);
}

static void waker_comes_before_the_wait_and_starts_its_runnable_part(void)
{
	start(0, APP, WORKER);
	map_program(0, APP);
	wake(5, WORKER, 100, RECORD_WAKEUP); /* it is running: no wait ends */
	block(10, APP, in_kernel("__schedule pipe_read"));
	wake(30, WORKER, 100, RECORD_OUTSIDE_WAKEUP);
	wake(30, WORKER, 100, RECORD_WAKEUP);
	wake(31, WORKER, 100, RECORD_WAKEUP);
	switch_in(37, APP);

	EXPECT_WAIT(100, 0, 10, 37, IPC);
	EXPECT_EQ(WAIT(100, 0)->trailer.runnable, MS(7));
	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->waker.tid, 101);
	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->waker.time - START, MS(30));
	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->callchain[4], AFTER_SVC);
	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->waker.nr, NTH(PERFDATA_WAKER, 100, 0)->record.nr);
	EXPECT(NTH(PERFDATA_WAKER, 100, 0) < NTH(PERF_RECORD_SAMPLE, 100, 0));
	EXPECT(!nth(PERFDATA_WAKER, 0, 1));
}

static void wakeup_that_ties_with_the_switch_yields_to_a_later_one(void)
{
	start(0, APP, WORKER);
	start(0, APP, CHILD);
	block(10, APP, in_kernel("__schedule pipe_read"));
	wake(10, WORKER, 100, RECORD_WAKEUP);
	wake(30, CHILD, 100, RECORD_WAKEUP);
	switch_in(37, APP);

	EXPECT_EQ(WAIT(100, 0)->trailer.runnable, MS(7));
	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 1)->waker.tid, 200);
}

static void interrupt_is_not_blamed_on_the_thread_that_it_met(void)
{
	start(0, APP, WORKER);
	block(10, APP, in_kernel("__schedule hrtimer_nanosleep"));
	FEED(20, WORKER, .type = RECORD_WAKEUP, .other.tid = 100, .in_interrupt = true,
	     .sample = in_syscall("try_to_wake_up", NR_GETPID, 0));

	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->waker.flags, PERFDATA_WAKER_INTERRUPT);
	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->waker.tid, 0);
	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->waker.nr, 2);
}

static void waker_outside_the_recording_gets_a_name_and_no_time(void)
{
	block(10, APP, in_kernel("__schedule pipe_read"));
	wake(20, MAIN(7), 100, RECORD_OUTSIDE_WAKEUP);
	finish(30);

	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->waker.tid, 7);
	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->waker.stop, PERFDATA_STOP_NO_REGISTERS);
	EXPECT(!strcmp(NTH(PERF_RECORD_COMM, 7, 0)->text, "old-7"));
	EXPECT(!nth(PERFDATA_SPAN, 7, 0) && !nth(PERF_RECORD_SAMPLE, 7, 0));
}

static void relayed_wakeup_blames_nobody(void)
{
	start(0, APP, WORKER);
	block(10, APP, in_kernel("__schedule pipe_read"));
	FEED(20, WORKER, .type = RECORD_WAKEUP, .other.tid = 100, .in_interrupt = true,
	     .sample = in_kernel("scheduler_ipi"));
	switch_in(23, APP);

	EXPECT(!nth(PERFDATA_WAKER, 0, 0));
	EXPECT_EQ(timeline_relayed_wakeups(replay.timeline), 1);
	EXPECT_EQ(WAIT(100, 0)->trailer.runnable, MS(3));
}

static void stack_that_comes_late_keeps_the_waker(void)
{
	start(0, APP, WORKER);
	FEED(10, APP, .type = RECORD_BLOCKED);
	EXPECT_EQ(timeline_next_bare_wait(replay.timeline, 0, false), 100);
	wake(20, WORKER, 100, RECORD_WAKEUP);
	FEED(25, APP, .type = RECORD_WAITED, .runnable = true,
	     .sample = in_kernel("__schedule pipe_read"));
	EXPECT_EQ(timeline_next_bare_wait(replay.timeline, 0, false), 0);
	switch_in(25, APP);

	EXPECT_WAIT(100, 0, 10, 25, IPC);
	EXPECT_EQ(WAIT(100, 0)->trailer.runnable, MS(5));
	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->waker.tid, 101);
}

static void short_wait_keeps_all_but_its_stacks(void)
{
	replay_begin_with_min_wait(APP.pid, 5);
	start(0, APP, WORKER);
	block(10, APP, in_kernel("__schedule pipe_read"));
	wake(13, WORKER, 100, RECORD_WAKEUP);
	switch_in(14, APP);
	block(20, APP, in_kernel("__schedule futex_wait"));
	wake(25, WORKER, 100, RECORD_WAKEUP);
	switch_in(25, APP);
	block(30, APP, in_kernel("__schedule do_wait"));
	finish(31);

	EXPECT_WAIT(100, 0, 10, 14, IPC);
	EXPECT_EQ(WAIT(100, 0)->trailer.stop, PERFDATA_STOP_SHORT_WAIT);
	EXPECT_EQ(NTH(PERF_RECORD_SAMPLE, 100, 0)->record.nr, 0);
	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->waker.tid, 101);
	EXPECT_EQ(NTH(PERFDATA_WAKER, 100, 0)->waker.nr, 0);
	EXPECT_EQ(NTH(PERF_RECORD_SAMPLE, 100, 1)->record.nr, 3);
	EXPECT(NTH(PERFDATA_WAKER, 100, 1)->waker.nr >= 3);
	/* It had not ended, so it may be long. */
	EXPECT_EQ(NTH(PERF_RECORD_SAMPLE, 100, 2)->record.nr, 3);
}

static void new_thread_is_runnable_until_it_first_runs(void)
{
	FEED(10, APP, .type = RECORD_FORK, .other = WORKER);
	FEED(10, APP, .type = RECORD_FORK, .other = WORKER); /* as an old kernel repeats it */
	switch_in(14, WORKER);
	finish(20);

	EXPECT_EQ(NTH(PERF_RECORD_FORK, 101, 0)->record.parent.tid, 100);
	EXPECT(!nth(PERF_RECORD_FORK, 0, 1));
	EXPECT_SPAN(101, 0, 10, 14, STARTING);
	EXPECT_SPAN(101, 1, 14, 20, RUNNING);
}

static void fork_copies_the_mappings_and_exec_drops_them(void)
{
	map_program(0, APP);
	start(1, APP, CHILD);
	EXPECT(knows_program(2, CHILD));
	FEED(3, CHILD, .type = RECORD_EXEC, .other = CHILD, .name = "other");
	EXPECT(!knows_program(4, CHILD));
	EXPECT(knows_program(5, APP));

	EXPECT(NTH(PERF_RECORD_COMM, 200, 0)->record.exec);
	EXPECT(!strcmp(NTH(PERF_RECORD_COMM, 200, 0)->text, "other"));
	EXPECT(NTH(PERF_RECORD_MMAP2, 100, 0)->record.mapping.id.checksum);
}

static void sample_in_exec_has_no_frame_of_the_old_program(void)
{
	struct sample sample = in_syscall("pipe_write", 11, 0);

	sample.stack.size = 0;
	map_program(0, APP);
	FEED(1, APP, .type = RECORD_NAME, .other = APP, .name = "other"); /* exec, before 3.16 */
	FEED(2, APP, .type = RECORD_SAMPLE, .sample = sample);

	EXPECT_EQ(NTH(PERF_RECORD_SAMPLE, 100, 0)->record.nr, 2);
	EXPECT_EQ(WAIT(100, 0)->trailer.stop, UNWIND_WHOLE);
}

static void end_of_a_switch_has_the_user_frames_of_the_wait(void)
{
	struct sample sample = in_syscall("__schedule futex_wait", NR_FUTEX, 0);
	const struct written *wait, *resumed;

	map_program(0, APP);
	sample.regs.r[UNWIND_LR] = AFTER_CALL;
	block(10, APP, sample);
	switch_in(20, APP);
	/* Without the caller that the wait had, this sample cannot give those frames itself. */
	sample = in_syscall("finish_task_switch __schedule", NR_FUTEX, 0);
	FEED(21, APP, .type = RECORD_SAMPLE, .sample = sample);
	sample.regs.r[UNWIND_SP] -= 8;
	FEED(22, APP, .type = RECORD_SAMPLE, .sample = sample);
	FEED(23, APP, .type = RECORD_SAMPLE,
	     .sample = in_syscall("__schedule futex_wait", NR_FUTEX, 0));

	wait = NTH(PERF_RECORD_SAMPLE, 100, 0);
	resumed = NTH(PERF_RECORD_SAMPLE, 100, 1);
	EXPECT_EQ(resumed->record.nr, wait->record.nr);
	EXPECT_EQ(resumed->record.sample.trailer.stop, wait->record.sample.trailer.stop);
	for (size_t i = 3; i < ARRAY_SIZE(wait->callchain); i++)
		EXPECT_EQ(resumed->callchain[i], wait->callchain[i]);
	EXPECT(NTH(PERF_RECORD_SAMPLE, 100, 2)->record.nr < wait->record.nr);
	EXPECT(NTH(PERF_RECORD_SAMPLE, 100, 3)->record.nr < wait->record.nr);
}

static void thread_that_calls_exec_takes_its_leaders_id(void)
{
	start(0, APP, WORKER);
	FEED(10, APP, .type = RECORD_EXIT);
	FEED(12, APP, .type = RECORD_EXEC, .other = APP, .name = "other");
	block(15, APP, in_kernel("__schedule hrtimer_nanosleep"));
	switch_in(25, APP);

	EXPECT_SPAN(101, 1, 0, 12, RUNNING);
	EXPECT_EQ(NTH(PERF_RECORD_EXIT, 101, 0)->record.stamp.time - START, MS(12));
	EXPECT_SPAN(100, 1, 12, 15, RUNNING);
	EXPECT_WAIT(100, 0, 15, 25, SLEEP);
	EXPECT(timeline_has_live_threads(replay.timeline) && !total_lost());
}

static void reused_id_keeps_nothing_of_its_last_owner(void)
{
	start(0, APP, CHILD);
	map_program(1, CHILD);
	FEED(2, CHILD, .type = RECORD_WAIT_STACK, .sample = in_kernel("__schedule futex_wait"));
	FEED(2, CHILD, .type = RECORD_EXIT);
	FEED(3, CHILD, .type = RECORD_BLOCKED); /* its last switch comes after its exit */
	start(10, APP, CHILD);
	FEED(11, CHILD, .type = RECORD_BLOCKED);
	switch_in(12, CHILD);

	EXPECT_SPAN(200, 2, 10, 10, STARTING);
	EXPECT_WAIT(200, 0, 11, 12, OTHER);
	EXPECT(!knows_program(13, CHILD) && !total_lost());
}

static void recording_has_live_threads_until_the_last_exits(void)
{
	start(0, APP, WORKER);
	FEED(1, APP, .type = RECORD_EXIT);
	checkpoint(1000);
	EXPECT(timeline_has_live_threads(replay.timeline));
	FEED(1001, WORKER, .type = RECORD_EXIT);
	EXPECT(!timeline_has_live_threads(replay.timeline));
}

static void wait_that_lost_its_stack_keeps_its_time(void)
{
	block(0, APP, in_kernel("__schedule futex_wait"));
	switch_in(5, APP);
	FEED(10, APP, .type = RECORD_LOST, .lost = 3);
	FEED(10, APP, .type = RECORD_BLOCKED);
	switch_in(30, APP);

	EXPECT_WAIT(100, 1, 10, 30, OTHER);
	EXPECT_EQ(WAIT(100, 1)->trailer.stop, PERFDATA_STOP_NO_REGISTERS);
	EXPECT_EQ(NTH(PERF_RECORD_SAMPLE, 100, 1)->record.nr, 0);
	EXPECT_EQ(total_lost(), 3);
}

static void lost_switch_is_counted_and_its_time_is_not_guessed(void)
{
	switch_in(10, APP);
	EXPECT_EQ(total_lost(), 1);
	block(20, APP, in_kernel("__schedule futex_wait"));
	block(30, APP, in_kernel("__schedule pipe_read"));
	switch_in(40, APP);

	EXPECT_EQ(total_lost(), 2);
	EXPECT_SPAN(100, 0, 10, 20, RUNNING);
	EXPECT_WAIT(100, 0, 30, 40, IPC);
	EXPECT(!nth(PERFDATA_SPAN, 0, 1) && !nth(PERF_RECORD_SAMPLE, 0, 1));
}

static void mappings_are_read_again_after_a_gap(void)
{
	replay.maps = "00010000-00011000 r-xp 00000000 00:01 7 " PROGRAM "\n";
	FEED(1, APP, .type = RECORD_LOST, .lost = 1);
	EXPECT(!knows_program(2, APP));
	FEED(3, APP, .type = RECORD_GAP);
	EXPECT(knows_program(4, APP));
	EXPECT(knows_program(5, APP));

	EXPECT(!strcmp(NTH(PERF_RECORD_MMAP2, 100, 0)->text, PROGRAM));
	EXPECT(!nth(PERF_RECORD_MMAP2, 0, 1));
	EXPECT_EQ(total_lost(), 1);
}

static void second_watch_on_a_thread_adds_nothing(void)
{
	for (pid_t watch = 100; watch < 102; watch++)
		FEED(10, APP, .type = RECORD_BLOCKED, .watch = watch);
	for (pid_t watch = 100; watch < 102; watch++)
		FEED(20, APP, .type = RECORD_SWITCHED_IN, .watch = watch);

	EXPECT_WAIT(100, 0, 10, 20, OTHER);
	EXPECT(!nth(PERF_RECORD_SAMPLE, 0, 1) && !total_lost());
}

static void threads_from_before_the_recording_wait_from_its_start(void)
{
	struct sample hidden = { .regs.known = UNWIND_KNOWN(UNWIND_SP) | UNWIND_KNOWN(UNWIND_PC) };

	replay_begin(0);
	for (pid_t pid = 1; pid <= 5; pid++)
		EXPECT(timeline_meet(replay.timeline, MAIN(pid), WATCH_ALL));
	FEED(2, MAIN(1), .type = RECORD_FOUND_WAITING, .sample = in_syscall("", NR_FUTEX, 0));
	FEED(2, MAIN(2), .type = RECORD_FOUND_RUNNABLE);
	FEED(2, MAIN(3), .type = RECORD_FOUND_WAITING, .sample = in_kernel("pipe_read"));
	FEED(2, MAIN(4), .type = RECORD_FOUND_RUNNABLE);
	FEED(2, MAIN(5), .type = RECORD_FOUND_WAITING, .sample = hidden);
	switch_in(1, MAIN(3)); /* before the look, which so saw a later wait */
	timeline_met_all(replay.timeline);
	switch_in(10, MAIN(2));
	finish(50);

	EXPECT_WAIT(1, 0, 0, 50, LOCK);
	EXPECT_EQ(WAIT(1, 0)->trailer.flags,
		  PERFDATA_BEGAN_EARLIER | PERFDATA_STILL_WAITING | PERFDATA_IDLE);
	EXPECT_WAIT(2, 0, 0, 10, RUNNABLE);
	EXPECT_WAIT(3, 0, 0, 1, OTHER);
	EXPECT_SPAN(4, 0, 0, 50, RUNNING);
	EXPECT_EQ(WAIT(5, 0)->trailer.stop, PERFDATA_STOP_NO_REGISTERS);
	EXPECT(!strcmp(NTH(PERF_RECORD_COMM, 1, 0)->text, "old-1"));
}

static void time_never_goes_back(void)
{
	block(10, APP, in_kernel("__schedule futex_wait"));
	switch_in(9, APP);

	EXPECT_WAIT(100, 0, 10, 10, LOCK);
}

/* clang-format off */
#define TEST(function) { #function, function }
/* clang-format on */

static const struct {
	const char *name;
	void (*run)(void);
} tests[] = {
	TEST(wait_stands_at_its_end_between_two_spans),
	TEST(reason_comes_from_the_kernel_frames),
	TEST(reason_comes_from_the_system_call_if_frames_say_nothing),
	TEST(wait_that_is_not_the_calls_own_has_no_reason),
	TEST(restarted_call_keeps_its_reason),
	TEST(preempted_thread_is_runnable_and_has_no_waker),
	TEST(kernel_symbol_is_written_once_before_its_use),
	TEST(long_wait_is_announced_once_and_cut_at_the_end),
	TEST(waker_comes_before_the_wait_and_starts_its_runnable_part),
	TEST(wakeup_that_ties_with_the_switch_yields_to_a_later_one),
	TEST(interrupt_is_not_blamed_on_the_thread_that_it_met),
	TEST(waker_outside_the_recording_gets_a_name_and_no_time),
	TEST(relayed_wakeup_blames_nobody),
	TEST(stack_that_comes_late_keeps_the_waker),
	TEST(short_wait_keeps_all_but_its_stacks),
	TEST(new_thread_is_runnable_until_it_first_runs),
	TEST(fork_copies_the_mappings_and_exec_drops_them),
	TEST(sample_in_exec_has_no_frame_of_the_old_program),
	TEST(end_of_a_switch_has_the_user_frames_of_the_wait),
	TEST(thread_that_calls_exec_takes_its_leaders_id),
	TEST(reused_id_keeps_nothing_of_its_last_owner),
	TEST(recording_has_live_threads_until_the_last_exits),
	TEST(wait_that_lost_its_stack_keeps_its_time),
	TEST(lost_switch_is_counted_and_its_time_is_not_guessed),
	TEST(mappings_are_read_again_after_a_gap),
	TEST(second_watch_on_a_thread_adds_nothing),
	TEST(threads_from_before_the_recording_wait_from_its_start),
	TEST(time_never_goes_back),
};

int main(void)
{
	ksft_print_header();
	ksft_set_plan(ARRAY_SIZE(tests));
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		failed = false;
		replay_begin(APP.pid);
		tests[i].run();
		ksft_test_result(!failed, "%s\n", tests[i].name);
	}
	ksft_finished();
}
