// SPDX-License-Identifier: GPL-2.0
/* Hands each record to the steps that it concerns. Each step sees only its own state. */
#include "timeline/awaited.h"
#include "timeline/lessons.h"
#include "timeline/reasons.h"
#include "timeline/threads.h"
#include "timeline/waits.h"

#define KEEP_GONE_THREADS (NSEC_PER_SEC / 2)

struct timeline {
	struct output out;
	struct threads threads;
	struct java java;
	struct stacks *stacks;
	const struct perfdata_event *events;
	uint64_t completed, relayed;
};

static void release_thread(struct task *task)
{
	struct thread *thread = (struct thread *)task;

	stacks_forget_thread(thread);
	free(thread->wait.copy);
	free(thread->file.path);
}

struct timeline *timeline_new(const struct timeline_setup *setup)
{
	struct timeline *timeline = xmalloc(sizeof(*timeline));
	struct kernel_names names = { &timeline->out, setup->kallsyms,
				      .update = setup->machine->update_symbols };

	*timeline = (struct timeline){
		.out = { setup->write, setup->context, setup->waits_id, setup->min_wait, 0 },
		.threads = { .tasks = tasks_new(release_thread),
			     .out = &timeline->out,
			     .machine = setup->machine,
			     .data_mappings = setup->data_mappings,
			     .hides_execs = setup->hides_execs },
		.java = { .out = &timeline->out, .machine = setup->machine },
		.stacks =
			stacks_new(names, &timeline->java, setup->stack_size, setup->cache_size,
				   setup->teach ? teacher_new(setup->teach, setup->context) : NULL),
		.events = setup->events,
	};
	return timeline;
}

void timeline_start(struct timeline *timeline, uint64_t time, pid_t command)
{
	timeline->out.time = time;
	timeline->threads.start = time;
	if (command)
		add_thread(&timeline->threads, (struct thread_id){ command, command })->state =
			THREAD_RUNNING;
}

static struct thread *meet_watched(struct timeline *timeline, struct thread_id id, pid_t watch)
{
	struct thread *thread = meet_thread(&timeline->threads, id);

	thread->watch = thread->watch ?: watch;
	return thread;
}

bool timeline_meet(struct timeline *timeline, struct thread_id id, pid_t watch)
{
	return meet_watched(timeline, id, watch)->state == THREAD_UNSEEN && timeline->out.waits_id;
}

void timeline_met_all(struct timeline *timeline)
{
	timeline->threads.met_all = true;
}

void timeline_advance(struct timeline *timeline, uint64_t time)
{
	timeline->out.time = max_u64(timeline->out.time, time);
}

/* A stack may be cut only because the record of a mapping was missed. */
static struct stack stack_of(struct timeline *timeline, struct thread *thread,
			     const struct sample *sample)
{
	struct stack stack = make_stack(timeline->stacks, thread, sample);

	if (stack.stop != UNWIND_WHOLE && catch_up_on_mappings(&timeline->threads, thread))
		stack = make_stack(timeline->stacks, thread, sample);
	timeline->completed += stack.completed;
	return stack;
}

static void on_sample(struct timeline *timeline, struct thread *thread, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct stack stack = stack_of(timeline, thread, sample);
	struct perfdata_record written;

	begin_record(&written, PERF_RECORD_SAMPLE, record->stamp.id, &stack.callchain);
	written.sample.extra_fields = timeline->events[record->stamp.id - 1].extra_fields;
	written.sample.period = sample->period;
	written.sample.address = sample->address;
	written.sample.raw = sample->raw;
	written.sample.raw_size = sample->raw_size;
	written.sample.trailer = (struct perfdata_trailer){ .stop = stack.stop };
	emit(&timeline->out, thread, &written);
}

/* The system call that a thread waits in, given what its kernel frames say; or -1. */
static int call_of(const struct thread *thread, const struct record *record,
		   enum perfdata_wait reason)
{
	const struct unwind_regs *regs = &record->sample.regs;

	if (reason == WAIT_UNRELATED || reason == PERFDATA_WAIT_RUNNABLE ||
	    reason == PERFDATA_WAIT_FAULT)
		return -1;
	/* Of a thread that was found waiting, r7 is known only in a system call. */
	if (record->type != RECORD_FOUND_WAITING &&
	    (reason == PERFDATA_WAIT_NONE || reason == PERFDATA_WAIT_OTHER))
		return sampled_syscall(thread, &record->sample);
	return regs->known & UNWIND_KNOWN(7) ? (int)regs->r[7] : -1;
}

static enum perfdata_wait reason_of_call(const struct machine *machine, struct thread *thread,
					 int number, const struct unwind_regs *regs)
{
	enum perfdata_wait reason;

	if (number == SYSCALL_RESTART && thread->last_call)
		return thread->last_call;
	reason = reason_of_syscall(machine, thread->task.process->pid, number, regs->r);
	if (reason != PERFDATA_WAIT_OTHER)
		thread->last_call = reason;
	return reason;
}

static void on_wait_stack(struct timeline *timeline, struct thread *thread,
			  const struct record *record)
{
	const struct unwind_regs *regs = &record->sample.regs;
	struct stack stack = stack_of(timeline, thread, &record->sample);
	bool found = record->type == RECORD_FOUND_WAITING;
	int call;

	if (record->type == RECORD_WAITED && was_preempted(thread))
		stack.reason = PERFDATA_WAIT_RUNNABLE;
	call = call_of(thread, record, stack.reason);
	if (stack.reason == WAIT_UNRELATED)
		stack.reason = PERFDATA_WAIT_OTHER;
	else if (stack.reason == PERFDATA_WAIT_NONE || stack.reason == PERFDATA_WAIT_OTHER)
		stack.reason = reason_of_call(timeline->threads.machine, thread, call, regs);
	/* The kernel may hide a thread's registers, and it then looks like a kernel thread. */
	if (found && regs->known && !regs->r[UNWIND_SP])
		stack.stop = PERFDATA_STOP_NO_REGISTERS;
	if (walk_was_skipped(&record->sample))
		stack = (struct stack){ .stop = PERFDATA_STOP_SHORT_WAIT, .reason = stack.reason };
	if (record->type == RECORD_WAITED)
		wait_sampled_late(thread, &stack, record->runnable, record->resumed);
	else
		wait_sampled(thread, &stack);
	if (call >= 0 && thread->wait.trailer.wait != PERFDATA_WAIT_RUNNABLE)
		wait_in_call(&timeline->threads, thread, call, regs);
	thread->last_wait.nr = record->type == RECORD_WAIT_STACK ? stack.callchain.nr : 0;
	thread->last_wait.stop = stack.stop;
	thread->last_wait.pc = regs->r[UNWIND_PC];
	thread->last_wait.sp = regs->r[UNWIND_SP];
}

/* The thread is not running, so the record's CPU and time are those of whoever looked. */
static void on_found(struct timeline *timeline, struct thread_id id, const struct record *record)
{
	struct thread *thread = meet_thread(&timeline->threads, id);

	if (record->type == RECORD_FOUND_WAITING)
		on_wait_stack(timeline, thread, record);
	else
		thread->wait.trailer.wait = PERFDATA_WAIT_RUNNABLE;
	thread->wait.stack_read = record->stamp.time;
}

/*
 * Unless the whole system is recorded, a wake-up can come twice: from a watch on the recorded
 * threads, with a user stack, and from outside, without. Each serves its own wakers.
 */
static void on_wakeup(struct timeline *timeline, struct thread_id id, const struct record *record)
{
	struct threads *threads = &timeline->threads;
	struct thread *woken = task_find(&threads->tasks, record->other.tid), *thread = NULL;
	struct perfdata_waker waker = { .time = timeline->out.time,
					.woken_tid = record->other.tid };
	bool from_outside = record->type == RECORD_OUTSIDE_WAKEUP, is_short;
	struct perfdata_record written;
	struct stack stack;

	if (!woken || !thread_woken(woken, waker.time))
		return;
	if (record->in_interrupt) {
		waker.flags = PERFDATA_WAKER_INTERRUPT;
	} else {
		waker.pid = id.pid;
		waker.tid = id.tid;
		thread = record->watch == WATCH_ALL && !from_outside ?
				 meet_thread(threads, id) :
				 task_find(&threads->tasks, id.tid);
		if (!thread || thread->outsider) {
			meet_outsider(threads, id);
			waker.stop = PERFDATA_STOP_NO_REGISTERS;
			thread = NULL;
		} else if (from_outside && thread->state != THREAD_GONE) {
			return;
		}
	}
	is_short = walk_was_skipped(&record->sample) || is_short_so_far(&timeline->out, woken);
	stack = stack_of(timeline, is_short ? NULL : thread, &record->sample);
	timeline->relayed += stack.relays_wakeup;
	if (stack.relays_wakeup)
		return;
	woken->wait.has_waker = true;
	note_priorities(threads, woken, thread, record);
	waker.stop = is_short ? PERFDATA_STOP_SHORT_WAIT : waker.stop ?: stack.stop;
	waker.nr = is_short ? 0 : stack.callchain.nr;
	begin_record(&written, PERFDATA_WAKER, 0, is_short ? NULL : &stack.callchain);
	written.waker = &waker;
	emit(&timeline->out, NULL, &written);
}

/* Unless the thread has resumed, the record's CPU is that of whoever looked. */
static void on_waited(struct timeline *timeline, struct thread_id id, const struct record *record)
{
	struct thread *thread = meet_watched(timeline, id, record->watch);

	thread->priority = record->priority;
	if (wait_lacks_stack(thread))
		on_wait_stack(timeline, thread, record);
	if (!record->resumed)
		return;
	thread->cpu = record->stamp.cpu;
	thread_switched_in(&timeline->out, thread);
}

static void on_running(struct timeline *timeline, struct thread_id id, const struct record *record)
{
	struct thread *thread = meet_watched(timeline, id, record->watch), *child;
	struct threads *threads = &timeline->threads;

	thread->cpu = record->stamp.cpu;
	if (thread->watch != record->watch && thread->state != THREAD_GONE)
		return;
	switch (record->type) {
	case RECORD_SAMPLE:
		thread_seen_running(thread);
		on_sample(timeline, thread, record);
		break;
	case RECORD_WAIT_STACK:
		thread_seen_running(thread);
		if (thread->state != THREAD_GONE)
			on_wait_stack(timeline, thread, record);
		break;
	case RECORD_BLOCKED:
	case RECORD_PREEMPTED:
		thread_switched_out(&timeline->out, thread, record->type == RECORD_PREEMPTED);
		block_on_file(thread, &record->file);
		break;
	case RECORD_SWITCHED_IN:
		thread_switched_in(&timeline->out, thread);
		break;
	case RECORD_FORK:
		child = thread_forked(threads, thread, record->other);
		if (child && record->other.pid == record->other.tid)
			stacks_inherit(timeline->stacks, child, thread);
		break;
	case RECORD_EXIT:
		thread_exited(threads, thread);
		break;
	case RECORD_NAME:
	case RECORD_EXEC:
		thread_named(threads, meet_thread(threads, record->other), record->name,
			     record->type == RECORD_EXEC);
		break;
	case RECORD_MAPPING:
		thread_mapped(threads, thread, record->mapping, record->inode);
		break;
	default:
		break;
	}
}

void timeline_add(struct timeline *timeline, const struct record *record)
{
	struct thread_id id = { record->stamp.pid, record->stamp.tid };

	if (record->type == RECORD_FOUND_WAITING || record->type == RECORD_FOUND_RUNNABLE) {
		on_found(timeline, id, record);
		return;
	}
	timeline_advance(timeline, record->stamp.time);
	if (record->type == RECORD_WAKEUP || record->type == RECORD_OUTSIDE_WAKEUP)
		on_wakeup(timeline, id, record);
	else if (record->type == RECORD_WAITED)
		on_waited(timeline, id, record);
	else if (record->type != RECORD_LOST && record->type != RECORD_GAP)
		on_running(timeline, id, record);
	else if (record->lost)
		EMIT(&timeline->out, NULL, PERF_RECORD_LOST, .lost = record->lost);
	timeline->threads.gaps += record->type == RECORD_GAP;
}

pid_t timeline_next_bare_wait(const struct timeline *timeline, pid_t after, bool long_only)
{
	/* Somewhat early, since time passes until the checkpoint that announces it. */
	uint64_t least = long_only ? LONG_WAIT / 4 * 3 : 0;
	struct thread *thread;

	while (timeline->out.waits_id && (thread = task_after(&timeline->threads.tasks, after))) {
		after = thread->task.tid;
		if (wait_lacks_stack(thread) && timeline->out.time - thread->since >= least)
			return after;
	}
	return 0;
}

void timeline_checkpoint(struct timeline *timeline)
{
	struct thread *thread;

	tasks_for_each(thread, &timeline->threads.tasks) {
		if (is_due_to_be_announced(&timeline->out, thread))
			find_holder(&timeline->threads, thread);
		if (thread->state != THREAD_GONE)
			announce_long_wait(&timeline->out, thread);
		else if (timeline->out.time - thread->since > KEEP_GONE_THREADS)
			task_free(&timeline->threads.tasks, &thread->task);
	}
}

void timeline_finish(struct timeline *timeline)
{
	struct thread *thread;

	tasks_for_each(thread, &timeline->threads.tasks) {
		find_holder(&timeline->threads, thread);
		thread_ends(&timeline->out, thread);
	}
}

bool timeline_has_live_threads(const struct timeline *timeline)
{
	struct thread *thread;

	tasks_for_each(thread, &timeline->threads.tasks)
		if (thread->state != THREAD_GONE)
			return true;
	return false;
}

const char *timeline_thread_name(struct timeline *timeline, pid_t tid)
{
	const struct thread *thread = task_find(&timeline->threads.tasks, tid);

	return thread ? thread->name : NULL;
}

bool timeline_has_thread(struct timeline *timeline, pid_t tid)
{
	const struct thread *thread = task_find(&timeline->threads.tasks, tid);

	return thread && thread->state != THREAD_GONE;
}

bool timeline_uses_watch(const struct timeline *timeline, pid_t watch)
{
	struct thread *thread;

	tasks_for_each(thread, &timeline->threads.tasks)
		if (thread->state != THREAD_GONE && thread->watch == watch)
			return true;
	return false;
}

uint64_t timeline_completed_stacks(const struct timeline *timeline)
{
	return timeline->completed;
}

uint64_t timeline_relayed_wakeups(const struct timeline *timeline)
{
	return timeline->relayed;
}

const char *timeline_java_obstacle(const struct timeline *timeline)
{
	const struct java *java = &timeline->java;

	if (timeline->threads.lacks_java)
		return "only armstack.ko can see them";
	if (java->met_unknown_method || (java->nr_samples && !java->nr_recognised))
		return "this version of the runtime is not known";
	return NULL;
}

void timeline_visit_code(const struct timeline *timeline, void (*visit)(struct elf_image *image))
{
	const struct task *task;

	tasks_for_each(task, &timeline->threads.tasks)
		for (size_t i = 0; i < task->process->maps.count; i++)
			if (has_file_at(task->process, task->process->maps.sorted[i].start))
				visit(task->process->maps.sorted[i].object);
}
