// SPDX-License-Identifier: GPL-2.0
#include "timeline/waits.h"

static void forget_stack(struct wait *wait)
{
	wait->callchain.nr = 0;
	wait->callchain.nr_frames = 0;
	wait->has_stack = false;
	wait->has_waker = false;
	wait->announced = false;
	wait->woken = 0;
	wait->stack_read = 0;
	wait->waker_priority = 0;
	wait->object.type = PERFDATA_OBJECT_NONE;
	wait->trailer = (struct perfdata_trailer){ .stop = PERFDATA_STOP_NO_REGISTERS,
						   .wait = PERFDATA_WAIT_OTHER };
}

static void use_stack(struct wait *wait, const struct stack *stack)
{
	wait->callchain = stack->callchain;
	wait->has_stack = true;
	wait->depth = stack->callchain.nr_frames;
	wait->object.type = PERFDATA_OBJECT_NONE;
	wait->trailer = (struct perfdata_trailer){ .stop = stack->stop, .wait = stack->reason };
}

/* The thread may be in a system call, but that is not what it waits for. */
static void wait_for_cpu(struct wait *wait)
{
	wait->trailer.wait = PERFDATA_WAIT_RUNNABLE;
	wait->trailer.awaits = PERFDATA_AWAITS_UNKNOWN;
	wait->trailer.holder = 0;
	wait->object.type = PERFDATA_OBJECT_NONE;
}

static void copy_stack(struct wait *wait)
{
	struct perfdata_record record;

	begin_record(&record, PERF_RECORD_SAMPLE, 0, &wait->callchain);
	if (record.nr > wait->capacity) {
		wait->copy = xrealloc(wait->copy, record.nr * sizeof(*wait->copy));
		wait->capacity = record.nr;
	}
	if (record.nr)
		perfdata_copy_callchain(wait->copy, &record);
	wait->callchain = (struct callchain){ wait->copy, record.nr, NULL, 0 };
}

void wait_sampled(struct thread *thread, const struct stack *stack)
{
	forget_stack(&thread->wait);
	use_stack(&thread->wait, stack);
	copy_stack(&thread->wait);
}

bool wait_lacks_stack(const struct thread *thread)
{
	return (thread->state == THREAD_WAITING || thread->state == THREAD_UNSEEN) &&
	       !thread->wait.has_stack;
}

void wait_sampled_late(struct thread *thread, const struct stack *stack, bool runnable,
		       bool ends_now)
{
	struct wait *wait = &thread->wait;

	/* A thread that has been woken is runnable too, but that is not why it waited. */
	if (thread->state == THREAD_WAITING)
		runnable = was_preempted(thread);
	use_stack(wait, stack);
	if (!ends_now)
		copy_stack(wait);
	if (runnable)
		wait_for_cpu(wait);
}

static uint8_t flags_of(const struct thread *thread, bool has_ended)
{
	return (has_ended ? 0 : PERFDATA_STILL_WAITING) |
	       (thread->state == THREAD_UNSEEN ? PERFDATA_BEGAN_EARLIER : 0);
}

bool wait_is_idle(const struct thread *thread)
{
	struct perfdata_trailer trailer = thread->wait.trailer;

	trailer.flags = flags_of(thread, false);
	return is_idle(&thread->resting_place, &trailer, thread->wait.depth);
}

/* As far as it has come. type is PERF_RECORD_SAMPLE or PERFDATA_OPEN_WAIT. */
static void write_wait(const struct output *out, const struct thread *thread, uint32_t type,
		       struct resting_place *if_ended)
{
	const struct wait *wait = &thread->wait;
	bool is_short = if_ended && is_short_so_far(out, thread);
	struct perfdata_record record;
	struct perfdata_trailer *trailer = &record.sample.trailer;

	begin_record(&record, type, out->waits_id, is_short ? NULL : &wait->callchain);
	record.sample = (struct perfdata_sample){
		0, out->time - thread->since, 0, NULL, 0, wait->trailer, wait->object
	};
	if (wait->object.type == PERFDATA_OBJECT_PATH)
		record.text = thread->file.path;
	if (is_short)
		trailer->stop = PERFDATA_STOP_SHORT_WAIT;
	trailer->flags = flags_of(thread, if_ended);
	trailer->priority = thread->priority;
	trailer->waker_priority = wait->waker_priority;
	trailer->runnable = wait->woken ? out->time - wait->woken : 0;
	if (if_ended ? was_idle(if_ended, trailer, wait->depth) : wait_is_idle(thread))
		trailer->flags |= PERFDATA_IDLE;
	emit(out, thread, &record);
}

static void write_span(const struct output *out, const struct thread *thread)
{
	struct perfdata_span span = {
		.pid = thread->task.process->pid,
		.tid = thread->task.tid,
		.start = thread->since,
		.end = out->time,
		.cpu = thread->cpu,
		.state = thread->state == THREAD_STARTING ? PERFDATA_STARTING : PERFDATA_RUNNING,
	};
	struct perfdata_record record;

	begin_record(&record, PERFDATA_SPAN, 0, NULL);
	record.span = &span;
	emit(out, NULL, &record);
}

void thread_seen_running(struct thread *thread)
{
	if (thread->state != THREAD_UNSEEN)
		return;
	thread->state = THREAD_RUNNING;
	forget_stack(&thread->wait);
}

void thread_switched_out(const struct output *out, struct thread *thread, bool preempted)
{
	if (thread->state == THREAD_GONE)
		return;
	thread_seen_running(thread);
	/* With the switch in between lost, the time cannot be divided: it counts as one loss. */
	if (thread->state == THREAD_RUNNING)
		write_span(out, thread);
	else
		EMIT(out, NULL, PERF_RECORD_LOST, .lost = 1);

	if (!thread->wait.has_stack)
		forget_stack(&thread->wait);
	if (preempted)
		wait_for_cpu(&thread->wait);
	/* The stack is used up: the next switch needs a sample of its own. */
	thread->wait.has_stack = false;
	/* After lost switches, a wake-up may be left from an earlier wait. */
	thread->wait.woken = 0;
	thread->wait.has_waker = false;
	thread->state = THREAD_WAITING;
	thread->since = out->time;
}

void thread_switched_in(const struct output *out, struct thread *thread)
{
	struct wait *wait = &thread->wait;

	switch (thread->state) {
	case THREAD_GONE:
		return;
	case THREAD_STARTING:
		write_span(out, thread);
		break;
	case THREAD_RUNNING:
		EMIT(out, NULL, PERF_RECORD_LOST, .lost = 1);
		break;
	case THREAD_UNSEEN:
		/* If it ran before /proc was read, what /proc showed was a later wait. */
		if (out->time <= wait->stack_read || !wait->trailer.wait)
			forget_stack(wait);
		if (!wait->has_stack)
			wait->trailer.stop = PERFDATA_STOP_NO_REGISTERS;
		write_wait(out, thread, PERF_RECORD_SAMPLE, &thread->resting_place);
		break;
	case THREAD_WAITING:
		write_wait(out, thread, PERF_RECORD_SAMPLE, &thread->resting_place);
		break;
	}
	forget_stack(wait);
	thread->state = THREAD_RUNNING;
	thread->since = out->time;
}

void thread_ends(const struct output *out, struct thread *thread)
{
	if (!out->waits_id || thread->state == THREAD_GONE)
		return;
	if (is_waiting(thread))
		write_wait(out, thread, PERF_RECORD_SAMPLE, NULL);
	else
		write_span(out, thread);
}

void announce_long_wait(const struct output *out, struct thread *thread)
{
	if (!is_due_to_be_announced(out, thread))
		return;
	thread->wait.announced = true;
	write_wait(out, thread, PERFDATA_OPEN_WAIT, NULL);
}

bool thread_woken(struct thread *thread, uint64_t time)
{
	struct wait *wait = &thread->wait;

	/* A wake-up that tied with the switch may have come before it, and this one shows that. */
	if (wait->woken == thread->since && time > wait->woken) {
		wait->woken = 0;
		wait->has_waker = false;
	}
	if (!is_waiting(thread) || wait->has_waker || wait->trailer.wait == PERFDATA_WAIT_RUNNABLE)
		return false;
	wait->woken = wait->woken ?: time;
	return true;
}
