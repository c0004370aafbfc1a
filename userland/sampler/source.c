// SPDX-License-Identifier: MIT
#include <sys/resource.h>

#include "lib/events/events.h"
#include "lib/sys/sys.h"
#include "sampler/recording.h"
#include "sampler/sample.h"

/* Events keep at most this many descriptors, and this part of the program's limit. */
#define MAX_DESCRIPTORS 32
#define DESCRIPTORS_PART 32

/* The clock of a thread, as the kernel numbers it: see clock_getcpuclockid(3). */
#define THREAD_CLOCK(tid, kind) ((clockid_t)(~(uint32_t)(tid) << 3 | 4 | (kind)))
#define USER_TIME 1
#define ALL_TIME 2

/* A timer's signal is late, and so not where the time went, beyond this many of its periods. */
#define LATE_PERIODS 3

/* A clock's period below this is doubled, if most of so many signals cost over half of it. */
#define SAFE_PERIOD (NSEC_PER_SEC / DEFAULT_FREQUENCY)
#define SIGNALS_TO_JUDGE 32

static uint32_t nr_descriptors;

/* User time advances only at a tick in user mode, so that timer never interrupts a system call. */
static clockid_t clock_of(const struct thread *thread)
{
	return THREAD_CLOCK(thread->tid, recording.spec.request.user_only ? USER_TIME : ALL_TIME);
}

/* The thread's CPU time since the last call. A thread that has gone has none. */
static uint64_t take_time(struct thread *thread)
{
	uint64_t before = thread->source.counted;
	struct timespec now;

	if (clock_gettime(clock_of(thread), &now))
		return 0;
	thread->source.counted = now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
	return thread->source.counted - before;
}

static void set_timer(const struct source *source, uint64_t period)
{
	struct timespec step = { period / NSEC_PER_SEC, period % NSEC_PER_SEC };

	sys_call(SYS_timer_settime, source->timer, 0, &(struct itimerspec){ step, step }, NULL);
}

static int open_timer(struct thread *thread)
{
	struct sigevent event = { .sigev_value.sival_ptr = &recording,
				  .sigev_signo = recording.signal,
				  .sigev_notify = SIGEV_THREAD_ID,
				  ._sigev_un._tid = thread->tid };
	struct source *source = &thread->source;
	int error = -sys_call(SYS_timer_create, clock_of(thread), &event, &source->timer);

	source->has_timer = !error;
	source->period = max_u64(source->period, recording.tick);
	return error;
}

int source_open(struct thread *thread)
{
	struct source *source = &thread->source;
	const struct event_spec *spec = &recording.spec;

	source->period = source->period ?: spec->request.event.period;
	source->error = recording.uses_timers ?
				0 :
				self_open(&source->event, &spec->request, source->period,
					  thread->tid, recording.signal);
	/* An event needs locked memory, of which a user has little. */
	if (recording.uses_timers || (source->error && spec->is_clock))
		source->error = open_timer(thread);
	return source->error;
}

static bool claim_descriptor(void)
{
	uint32_t limits[2] = {};

	sys_call(SYS_ugetrlimit, RLIMIT_NOFILE, limits);
	if (fetch_add(&nr_descriptors, 1) < min_u64(limits[0] / DESCRIPTORS_PART, MAX_DESCRIPTORS))
		return true;
	fetch_add(&nr_descriptors, -1);
	return false;
}

void source_start(struct thread *thread)
{
	struct source *source = &thread->source;

	if (source->has_timer) {
		take_time(thread);
		set_timer(source, source->period);
	} else if (self_is_open(&source->event)) {
		source->holds_descriptor = claim_descriptor();
		self_enable(&source->event);
		if (!source->holds_descriptor)
			self_drop_fd(&source->event);
	}
}

static void release(struct source *source, bool is_copy)
{
	(is_copy ? self_abandon : self_close)(&source->event);
	if (source->has_timer && !is_copy)
		sys_call(SYS_timer_delete, source->timer);
	fetch_add(&nr_descriptors, -(uint32_t)source->holds_descriptor);
	source->holds_descriptor = false;
	source->has_timer = false;
}

void source_forget(struct thread *thread, bool is_copy)
{
	release(&thread->source, is_copy);
	thread->source.period = 0;
	thread->source.error = 0;
	thread->source.is_silent = false;
}

/* For a source that has not been counting by itself. */
static void count_missed(struct thread *thread)
{
	uint64_t period = thread->source.period ?: recording.spec.request.event.period;
	static uint32_t told;

	if (recording.spec.is_clock)
		sample_lost(thread, take_time(thread) / period);
	else
		recording_note_once(
			&told,
			"some threads were not sampled while they blocked the sampling signal, and their events were not counted");
}

static uint32_t nr_spoiled(void)
{
	return load_acquire(&recording.lost) + load_acquire(&recording.incomplete);
}

static void note_block(void)
{
	static uint32_t told;

	recording_note_once(
		&told,
		"samples were lost, or lack their stack, because a thread blocked the sampling signal");
}

void source_close(struct thread *thread)
{
	struct source *source = &thread->source;
	uint32_t spoiled = nr_spoiled();

	if (self_is_open(&source->event))
		sample_remains(thread);
	else if (source->is_silent || source->has_timer)
		count_missed(thread);
	if (source->is_silent && spoiled != nr_spoiled())
		note_block();
	source_forget(thread, false);
}

void source_silence(struct thread *thread)
{
	struct source *source = &thread->source;

	if (source->is_silent)
		return;
	source->is_silent = true;
	if (self_is_open(&source->event) && self_set_signals(&source->event, false))
		return;
	if (self_is_open(&source->event))
		sample_remains(thread);
	if (!source->has_timer)
		take_time(thread);
	release(source, false);
}

void source_resume(struct thread *thread)
{
	struct source *source = &thread->source;
	uint32_t spoiled = nr_spoiled();

	if (!source->is_silent)
		return;
	source->is_silent = false;
	if (self_is_open(&source->event))
		sample_thread(thread, self_position(&source->event), NULL);
	else
		count_missed(thread);
	if (spoiled != nr_spoiled())
		note_block();
	if (self_is_open(&source->event) && self_set_signals(&source->event, true))
		return;
	release(source, false);
	if (!source_open(thread))
		source_start(thread);
}

bool source_sent(const struct thread *thread, const siginfo_t *info, pid_t tid)
{
	if (info->si_code == SI_TIMER)
		return info->si_value.sival_ptr == &recording;
	/* An event that has been opened again may have another number than the one that sent this. */
	return (info->si_code == POLL_IN || info->si_code == SI_SIGIO) &&
	       (thread ? info->si_fd == thread->source.event.fd || info->si_fd >= FIRST_FD :
			 thread_was_sampled(tid));
}

/* The kernel looks at its timers only at the tick, so a sample stands for all the time since the last. */
static void serve_timer(struct thread *thread, const ucontext_t *context)
{
	uint64_t time = take_time(thread), period = thread->source.period;

	if (time > LATE_PERIODS * period) {
		sample_lost(thread, time / period - 1);
		time = period;
	}
	if (time)
		sample_here(thread, context, time);
}

static void judge_period(struct thread *thread, bool is_costly)
{
	struct source *source = &thread->source;
	static uint32_t told;

	source->nr_costly += is_costly;
	if (++source->nr_signals < SIGNALS_TO_JUDGE)
		return;
	if (source->nr_costly > SIGNALS_TO_JUDGE / 2) {
		recording_note_once(
			&told,
			"the period was too short for this device, and was lengthened for some threads");
		release(source, false);
		source->period *= 2;
		if (!source_open(thread))
			source_start(thread);
	}
	source->nr_signals = 0;
	source->nr_costly = 0;
}

void source_serve(struct thread *thread, const ucontext_t *context)
{
	struct source *source = &thread->source;
	/* First of all: whatever enters the ring after this is the handler's own doing. */
	uint32_t head = self_is_open(&source->event) ? self_position(&source->event) : 0;
	bool is_fast = recording.spec.is_clock && source->period < SAFE_PERIOD;
	bool has_moved = context->uc_mcontext.arm_pc != thread->last_pc ||
			 context->uc_mcontext.arm_sp != thread->last_sp;
	uint64_t began = is_fast ? armstack_now() : 0;

	if (source->has_timer) {
		serve_timer(thread, context);
	} else if (self_is_open(&source->event)) {
		sample_thread(thread, head, context);
		sample_discard(thread);
		if (is_fast && !source->is_silent)
			judge_period(thread,
				     !has_moved || 2 * (armstack_now() - began) > source->period);
	}
}
