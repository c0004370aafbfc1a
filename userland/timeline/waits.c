// SPDX-License-Identifier: GPL-2.0
#include "timeline/reasons.h"
#include "timeline/tasks.h"
#include "timeline/waits.h"

#define LONG_WAIT (NSEC_PER_SEC / 2)

#define THUMB_SVC 0xdf00
#define ARM_SVC 0xef000000

/* In a tracepoint's common_flags: TRACE_FLAG_HARDIRQ and TRACE_FLAG_SOFTIRQ. */
#define IN_INTERRUPT 0x18

static void forget_stack(struct wait *wait)
{
	*wait = (struct wait){
		.callchain = wait->callchain,
		.trailer = { .stop = PERFDATA_STOP_NO_REGISTERS, .wait = PERFDATA_WAIT_OTHER },
	};
}

int sampled_syscall(const struct thread *thread, const struct sample *sample)
{
	const struct unwind_space *space = &thread->process->space;
	uint32_t at = sample->regs.r[UNWIND_PC] - sizeof(uint32_t), before;
	struct unwind_mapping mapping;

	if (!sample->regs.known || !space->find(space->context, at, &mapping))
		return -1;
	for (uint32_t i = 0; i < mapping.image->nr_segments; i++) {
		const struct unwind_range *code = &mapping.image->segments[i];
		uint64_t offset = at - mapping.bias - code->start;

		if (offset + sizeof(before) > code->size)
			continue;
		memcpy(&before, (const char *)code->bytes + offset, sizeof(before));
		if (before == ARM_SVC || before >> 16 == THUMB_SVC)
			return sample->regs.r[7];
	}
	return -1;
}

void wait_sampled(struct recorder *recorder, struct thread *thread, const struct sample *sample,
		  int syscall)
{
	struct stack stack = make_stack(recorder, thread, sample);
	size_t size = stack.nr * sizeof(uint64_t);
	struct wait *wait = &thread->wait;

	if (stack.reason == PERFDATA_WAIT_NONE || stack.reason == PERFDATA_WAIT_OTHER)
		stack.reason = reason_of_syscall(thread->process->pid, syscall, sample->regs.r[0]);
	*wait = (struct wait){
		.callchain = memcpy(xrealloc(wait->callchain, size), stack.callchain, size),
		.nr = stack.nr,
		.has_stack = true,
		.trailer = { .stop = stack.stop, .wait = stack.reason },
	};
}

static struct perfdata_sample wait_so_far(const struct recorder *recorder,
					  const struct thread *thread)
{
	const struct wait *wait = &thread->wait;
	struct perfdata_sample sample = {
		.stamp = stamp_of(recorder, thread),
		.period = recorder->time - thread->since,
		.callchain = wait->callchain,
		.nr = wait->nr,
		.trailer = wait->trailer,
	};

	sample.stamp.id = recorder->plan->waits_event + 1;
	if (thread->state == THREAD_UNSEEN)
		sample.trailer.flags |= PERFDATA_BEGAN_EARLIER;
	if (wait->woken)
		sample.trailer.runnable = recorder->time - wait->woken;
	return sample;
}

static void write_wait(struct recorder *recorder, struct thread *thread, uint8_t flags)
{
	struct perfdata_sample sample = wait_so_far(recorder, thread);

	sample.trailer.flags |= flags;
	write_sample(recorder, &sample);
}

static void write_span(struct recorder *recorder, const struct thread *thread)
{
	struct perfdata_span span = {
		.pid = thread->process->pid,
		.tid = thread->tid,
		.start = thread->since,
		.end = recorder->time,
		.cpu = thread->cpu,
		.state = thread->state == THREAD_STARTING ? PERFDATA_STARTING : PERFDATA_RUNNING,
	};

	perfdata_write_own(recorder->out, PERFDATA_SPAN, &span, sizeof(span), NULL, 0);
}

/* An unseen thread is waiting if /proc said so. */
static bool is_waiting(const struct thread *thread)
{
	return thread->state == THREAD_WAITING ||
	       (thread->state == THREAD_UNSEEN && thread->wait.has_stack);
}

void thread_seen_running(struct thread *thread)
{
	if (thread->state != THREAD_UNSEEN)
		return;
	thread->state = THREAD_RUNNING;
	forget_stack(&thread->wait);
}

void thread_switched_out(struct recorder *recorder, struct thread *thread, bool preempted)
{
	if (thread->state == THREAD_GONE)
		return;
	thread_seen_running(thread);
	/* With the switch in between lost, the time cannot be divided: it counts as one loss. */
	if (thread->state == THREAD_RUNNING)
		write_span(recorder, thread);
	else
		write_lost(recorder, 1);

	if (!thread->wait.has_stack)
		forget_stack(&thread->wait);
	if (preempted)
		thread->wait.trailer.wait = PERFDATA_WAIT_RUNNABLE;
	/* The stack is used up: the next switch needs a sample of its own. */
	thread->wait.has_stack = false;
	thread->state = THREAD_WAITING;
	thread->since = recorder->time;
}

void thread_switched_in(struct recorder *recorder, struct thread *thread)
{
	struct wait *wait = &thread->wait;

	switch (thread->state) {
	case THREAD_GONE:
		return;
	case THREAD_STARTING:
		write_span(recorder, thread);
		break;
	case THREAD_RUNNING:
		write_lost(recorder, 1);
		break;
	case THREAD_UNSEEN:
		/* If it ran before /proc was read, what /proc showed was a later wait. */
		if (recorder->time < wait->stack_read || !wait->trailer.wait)
			forget_stack(wait);
		if (!wait->has_stack)
			wait->trailer.stop = PERFDATA_STOP_NO_REGISTERS;
		write_wait(recorder, thread, 0);
		break;
	case THREAD_WAITING:
		write_wait(recorder, thread, 0);
		break;
	}
	forget_stack(wait);
	thread->state = THREAD_RUNNING;
	thread->since = recorder->time;
}

void thread_ends(struct recorder *recorder, struct thread *thread)
{
	if (recorder->plan->waits_event < 0 || thread->state == THREAD_GONE)
		return;
	if (is_waiting(thread))
		write_wait(recorder, thread, PERFDATA_STILL_WAITING);
	else
		write_span(recorder, thread);
}

void announce_long_wait(struct recorder *recorder, struct thread *thread)
{
	struct perfdata_sample sample;

	if (!is_waiting(thread) || thread->wait.announced ||
	    recorder->time - thread->since < LONG_WAIT)
		return;
	thread->wait.announced = true;
	sample = wait_so_far(recorder, thread);
	sample.trailer.flags |= PERFDATA_STILL_WAITING;
	perfdata_write_open_wait(recorder->out, &sample);
}

static void write_waker(struct recorder *recorder, struct perfdata_waker *waker,
			struct thread *thread, const struct sample *sample)
{
	struct stack stack = make_stack(recorder, thread, sample);

	waker->stop = waker->stop ?: stack.stop;
	waker->nr = stack.nr;
	perfdata_write_own(recorder->out, PERFDATA_WAKER, waker, sizeof(*waker), stack.callchain,
			   stack.nr * sizeof(uint64_t));
}

/*
 * Unless the whole system is recorded, a wake-up can come from two taps: one on the recorded
 * threads, with user stacks, and one on the CPU, without. Each serves its own wakers.
 */
void wakeup_sampled(struct recorder *recorder, const struct perfdata_stamp *stamp,
		    const struct sample *sample, const struct source *source)
{
	const struct plan *plan = recorder->plan;
	struct perfdata_waker waker = {
		.time = recorder->time,
		.woken_tid = trace_integer(&plan->woken_field, sample->raw, sample->raw_size),
		.pid = stamp->pid,
		.tid = stamp->tid,
	};
	struct thread *woken = find_thread(recorder, waker.woken_tid), *thread = NULL;

	if (!woken || !is_waiting(woken) || woken->wait.has_waker ||
	    woken->wait.trailer.wait == PERFDATA_WAIT_RUNNABLE)
		return;
	woken->wait.woken = woken->wait.woken ?: recorder->time;

	if (trace_integer(&plan->flags_field, sample->raw, sample->raw_size) & IN_INTERRUPT) {
		waker.flags = PERFDATA_WAKER_INTERRUPT;
		waker.pid = 0;
		waker.tid = 0;
	} else {
		thread = find_thread(recorder, stamp->tid);
		if (source->role == ROLE_WAKERS && source->cpu_wide &&
		    (pid_t)stamp->pid != recorder->self)
			thread = meet_thread(recorder, stamp->pid, stamp->tid);
		if (!thread || thread->outsider) {
			meet_outsider(recorder, stamp->pid, stamp->tid);
			waker.stop = PERFDATA_STOP_NO_REGISTERS;
			thread = NULL;
		} else if (source->role == ROLE_OUTSIDE_WAKERS && thread->state != THREAD_GONE) {
			return;
		}
	}
	woken->wait.has_waker = true;
	write_waker(recorder, &waker, thread, sample);
}
