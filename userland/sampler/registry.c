// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>

#include "lib/sys/sys.h"
#include "sampler/log.h"
#include "sampler/output.h"
#include "sampler/program.h"
#include "sampler/recording.h"
#include "sampler/registry.h"
#include "sampler/session.h"
#include "sampler/tasks.h"

#define LOOK_INTERVAL (NSEC_PER_SEC / 10)

bool looks_for_threads;

static uint32_t lock_word; /* 1 if it is held, and 2 if another thread may be waiting too */
static uint64_t holder_mask;
static struct thread *threads;
static pthread_key_t exit_key;
static bool has_exit_key;

static void release_lock(void)
{
	if (__atomic_exchange_n(&lock_word, 0, __ATOMIC_RELEASE) == 2)
		sys_call(SYS_futex, &lock_word, FUTEX_WAKE_PRIVATE, 1);
}

static bool try_lock(void)
{
	uint32_t is_free = 0;

	return __atomic_compare_exchange_n(&lock_word, &is_free, 1, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

void registry_lock(void)
{
	uint64_t mask = block_signals_but(0);

	if (!try_lock())
		while (__atomic_exchange_n(&lock_word, 2, __ATOMIC_ACQUIRE))
			sys_call(SYS_futex, &lock_word, FUTEX_WAIT_PRIVATE, 2, NULL);
	holder_mask = mask;
}

void registry_unlock(void)
{
	uint64_t mask = holder_mask;

	release_lock();
	change_signal_mask(SIG_SETMASK, mask);
}

static void write_task(const struct thread *thread, uint32_t type, pid_t parent, pid_t parent_tid)
{
	RECORDING_WRITE(type, .stamp = recording_stamp(thread->tid),
			.parent = { parent, parent_tid });
}

/* Returns 0 or an errno. */
static int attach(struct thread *thread, bool is_open)
{
	int error = 0;

	thread->comm[0] = '\0';
	if (thread->tid != recording.pid)
		write_task(thread, PERF_RECORD_FORK, recording.pid, recording.pid);
	/* Nothing of ours stands between such a thread and its sigwait(). */
	if (thread->is_adopted && task_blocks(thread->tid, recording.signal))
		source_silence(thread);
	else if (!is_open)
		error = source_open(thread);
	if (!error)
		source_start(thread);
	return error;
}

/* Threads are often created with every signal blocked. */
static void let_signal_in(struct thread *self)
{
	self->hides_block |= !!(holder_mask & SIGNAL_BIT(recording.signal));
	holder_mask &= ~SIGNAL_BIT(recording.signal);
}

static void detach(struct thread *thread)
{
	char text[160];

	if (thread->source.error) {
		snprintf(text, sizeof(text), "thread %d was not sampled: %s", thread->tid,
			 strerror(thread->source.error));
		RECORDING_WRITE(PERFDATA_NOTICE, .text = text);
	}
	source_close(thread);
}

static struct thread *add_thread(pid_t tid)
{
	struct thread *thread = thread_create(tid);

	if (thread) {
		thread->is_adopted = true;
		thread->next = threads;
		threads = thread;
	}
	return thread;
}

static void remove_thread(struct thread *thread)
{
	struct thread **link = &threads;

	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	thread_destroy(thread);
}

static void retire(struct thread *thread, bool has_exited)
{
	if (session_is_recording()) {
		detach(thread);
		if (has_exited && thread->tid != recording.pid)
			write_task(thread, PERF_RECORD_EXIT, recording.pid, recording.pid);
	}
	remove_thread(thread);
}

static void unregister(bool is_exiting)
{
	struct thread *thread = recording.is_sealed ? NULL : thread_find(sys_gettid());

	if (!thread)
		return;
	registry_lock();
	if (thread->hides_block && !is_exiting)
		holder_mask |= SIGNAL_BIT(recording.signal);
	retire(thread, is_exiting);
	registry_unlock();
}

void armstack_unregister_thread(void)
{
	unregister(false);
}

static void on_thread_exit(void *thread __always_unused)
{
	unregister(true);
}

static void reap_adopted(void)
{
	for (struct thread *thread = threads, *next; thread; thread = next) {
		next = thread->next;
		if (thread->is_adopted && !task_is_alive(thread->tid))
			retire(thread, true);
	}
}

static void adopt(pid_t tid)
{
	struct thread *thread =
		thread_find(tid) || thread_was_sampled(tid) ? NULL : add_thread(tid);

	if (thread && session_is_recording() && attach(thread, false))
		fetch_add(&recording.missed_threads, 1);
}

void session_look_for_threads(void)
{
	static uint64_t next_look;

	if (!try_lock())
		return;
	if (armstack_now() >= next_look && session_is_recording()) {
		reap_adopted();
		visit_tasks(adopt);
		/* A thread that was adopted just after its start had every signal blocked then. */
		for (struct thread *thread = threads; thread; thread = thread->next)
			if (thread->is_adopted && thread->source.is_silent && !thread->busy &&
			    !task_blocks(thread->tid, recording.signal))
				source_resume(thread);
		next_look = armstack_now() + LOOK_INTERVAL;
	}
	release_lock();
}

static void adopt_other(pid_t tid)
{
	if (tid != sys_gettid())
		adopt(tid);
}

/* Those that were running before the library was loaded have had no chance to register. */
__attribute__((constructor(101))) static void adopt_earlier_threads(void)
{
	visit_tasks(adopt_other);
}

struct thread *registry_add_self(void)
{
	typeof(pthread_key_create) *create_key =
		CACHED_FUNCTION(pthread_key_create, "pthread_key_create");
	struct thread *thread = thread_find(sys_gettid()) ?: add_thread(sys_gettid());

	if (!thread)
		log_error(ENOMEM, "cannot register a thread: %s", strerror(ENOMEM));
	if (!thread || !thread->is_adopted)
		return thread;
	thread_settle(thread);
	/* An old glibc has no threads, and no keys, until libpthread is loaded. */
	has_exit_key = has_exit_key || (create_key && !create_key(&exit_key, on_thread_exit));
	if (has_exit_key)
		CACHED_FUNCTION(pthread_setspecific, "pthread_setspecific")(exit_key, thread);
	return thread;
}

static int join_recording(struct thread *self)
{
	int error;

	source_close(self);
	error = attach(self, false);
	if (!error) {
		let_signal_in(self);
		return 0;
	}
	/* Once: a program with too many threads would repeat it for each. */
	return fetch_add(&recording.missed_threads, 1) ? -error :
							 event_spec_explain(&recording.spec, error);
}

int armstack_register_thread(void)
{
	struct thread *self = recording.is_sealed ? NULL : thread_find(sys_gettid());
	int error = 0;

	if (recording.is_sealed || (self && !self->is_adopted))
		return 0;
	registry_set_up();
	registry_lock();
	self = registry_add_self();
	if (self && session_is_recording())
		error = join_recording(self);
	registry_unlock();
	return self ? error : -ENOMEM;
}

void registry_start_all(struct thread *self)
{
	for (struct thread *thread = threads, *next; thread; thread = next) {
		next = thread->next;
		if (thread->is_adopted && !task_is_alive(thread->tid))
			remove_thread(thread);
		else if (thread != self && attach(thread, false))
			fetch_add(&recording.missed_threads, 1);
	}
	let_signal_in(self);
	attach(self, true);
}

static void wait_for_zero(const uint32_t *count)
{
	/* Not sched_yield(), which would never let a thread of lower priority finish. */
	while (__atomic_load_n(count, __ATOMIC_SEQ_CST))
		sys_call(SYS_nanosleep, &(struct timespec){ .tv_nsec = 100000 }, NULL);
}

void registry_stop_all(void)
{
	for (struct thread *thread = threads; thread; thread = thread->next)
		self_disable(&thread->source.event);
	wait_for_zero(&recording.users);
	for (struct thread *thread = threads; thread; thread = thread->next) {
		wait_for_zero(&thread->busy);
		detach(thread);
	}
}

/* The thread that forks, which has another id in the child. */
static struct thread *forking;

static void before_fork(void)
{
	if (recording.is_sealed)
		return;
	registry_lock();
	forking = thread_find(sys_gettid());
}

static void in_parent(void)
{
	if (!recording.is_sealed)
		registry_unlock();
}

static void in_child(void)
{
	pid_t parent = recording.pid, parent_tid = forking ? forking->tid : parent;

	if (recording.is_sealed)
		return;
	for (struct thread *thread = threads, *next; thread; thread = next) {
		next = thread->next;
		source_forget(thread, true);
		if (thread != forking)
			remove_thread(thread);
	}
	walkers_reclaim();
	recording.users = 0;
	recording_count_anew();
	if (forking)
		thread_change_id(forking, recording.pid);
	if (recording.active && !(recording.flags & ARMSTACK_FOLLOW_FORKS)) {
		recording.active = 0;
		self_stop_hurrying();
		output_close();
	} else if (recording.active && forking) {
		write_task(forking, PERF_RECORD_FORK, parent, parent_tid);
		if (holder_mask & SIGNAL_BIT(recording.signal))
			source_silence(forking);
		else if (attach(forking, false))
			recording.missed_threads++;
	}
	registry_unlock();
}

void registry_set_up(void)
{
	typeof(__register_atfork) *register_handlers;
	static uint32_t is_set_up;

	if (__atomic_exchange_n(&is_set_up, 1, __ATOMIC_ACQ_REL))
		return;
	program_keep_library();
	/* glibc has the second only in an archive. */
	register_handlers =
		program_function("__register_atfork") ?: program_function("pthread_atfork");
	if (register_handlers)
		register_handlers(before_fork, in_parent, in_child, NULL);
}
