// SPDX-License-Identifier: MIT
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "lib/sys/sys.h"
#include "sampler/handler.h"
#include "sampler/log.h"
#include "sampler/recording.h"
#include "sampler/sample.h"
#include "sampler/session.h"

/* Guards the list and every change of state. The handler never takes it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sigset_t holder_mask;
static int holder_cancel_state;

static struct thread *threads;
static pthread_key_t exit_key;
static int setup_error;

static void lock(void)
{
	sigset_t mask;

	block_signals_but(load_acquire(&recording.active) ? recording.signal : 0, &mask);
	pthread_mutex_lock(&mutex);
	holder_mask = mask;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holder_cancel_state);
}

static void unlock(void)
{
	int cancel_state = holder_cancel_state;
	sigset_t mask = holder_mask;

	pthread_mutex_unlock(&mutex);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	pthread_setcancelstate(cancel_state, NULL);
}

/* A child that bypassed fork()'s handlers has the state of a recording, but no part in it. */
static bool is_recording(void)
{
	return load_acquire(&recording.active) && getpid() == recording.pid;
}

static void warn(const char *text)
{
	RECORDING_WRITE(PERFDATA_NOTICE, .text = text);
	log_warning(text);
}

static void write_task(const struct thread *thread, uint32_t type, pid_t parent, pid_t parent_tid)
{
	RECORDING_WRITE(type, .stamp = recording_stamp(thread->tid),
			.parent = { parent, parent_tid });
}

/* For the main thread, even if it is not sampled: readers name the process after it. */
static void write_process(void)
{
	char comm[16] = "";

	prctl(PR_GET_NAME, comm);
	RECORDING_WRITE(PERF_RECORD_COMM, .stamp = recording_stamp(recording.pid), .text = comm,
			.exec = true);
}

static void write_end(void)
{
	struct perfdata_writer writer;
	uint64_t buffer[16];

	if (recording.owner != recording.pid)
		return;
	recording_writer(&writer, buffer, sizeof(buffer));
	perfdata_commit(&writer, armstack_now(), true);
	recording_flush(&writer);
}

static void attach(struct thread *thread)
{
	thread->comm[0] = '\0';
	thread->open_error = 0;
	if (thread->tid != recording.pid)
		write_task(thread, PERF_RECORD_FORK, recording.pid, recording.pid);
	handler_summon(thread);
}

static void detach(struct thread *thread)
{
	char text[160];

	sample_remains(thread);
	self_close(&thread->event);
	if (thread->wanted)
		fetch_add(&recording.missed_threads, 1);
	if (thread->open_error || thread->wanted) {
		snprintf(text, sizeof(text), "thread %d was not sampled: %s", thread->tid,
			 thread->wanted ? "the signal never reached it" :
					  strerror(thread->open_error));
		RECORDING_WRITE(PERFDATA_NOTICE, .text = text);
	}
	store_release(&thread->wanted, 0);
}

static void remove_thread(struct thread *thread)
{
	struct thread **link = &threads;

	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	thread_destroy(thread);
}

static void unregister(bool exiting)
{
	struct thread *thread = this_thread;

	if (!thread)
		return;
	lock();
	if (is_recording())
		self_disable(&thread->event);
	this_thread = NULL;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (is_recording()) {
		detach(thread);
		if (exiting && thread->tid != recording.pid)
			write_task(thread, PERF_RECORD_EXIT, recording.pid, recording.pid);
	}
	remove_thread(thread);
	unlock();
}

void armstack_unregister_thread(void)
{
	unregister(false);
}

static void on_thread_exit(void *thread __always_unused)
{
	unregister(true);
}

static void begin_counting(void)
{
	recording.id++;
	recording.pid = getpid();
	recording.samples = 0;
	recording.incomplete = 0;
	recording.lost = 0;
	recording.missed_threads = 0;
}

static void in_child(void)
{
	struct thread *self = this_thread;
	pid_t parent = recording.pid, parent_tid = self ? self->tid : parent;
	bool was_active = recording.active;

	for (struct thread *thread = threads, *next; thread; thread = next) {
		next = thread->next;
		self_abandon(&thread->event);
		if (thread != self)
			remove_thread(thread);
	}
	walkers_reclaim();
	recording.users = 0;
	begin_counting();
	if (self) {
		self->tid = recording.pid;
		self->wanted = 0;
	}
	if (was_active && !(recording.flags & ARMSTACK_FOLLOW_FORKS)) {
		recording.active = 0;
		recording_close();
	} else if (was_active && self) {
		write_task(self, PERF_RECORD_FORK, parent, parent_tid);
		attach(self);
	}
	unlock();
}

static void set_up(void)
{
	setup_error = pthread_key_create(&exit_key, on_thread_exit);
	if (!setup_error)
		setup_error = pthread_atfork(lock, unlock, in_child);
}

/* Outside the lock: fork() takes libc's lock on its handlers first, and then ours. */
static int set_up_once(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_up);
	return setup_error ? log_error(setup_error, "cannot set up: %s", strerror(setup_error)) : 0;
}

static int add_this_thread(void)
{
	struct thread *thread = this_thread;

	if (thread)
		return 0;
	thread = thread_create();
	if (!thread)
		return log_error(errno, "cannot register a thread: %s", strerror(errno));
	pthread_setspecific(exit_key, thread);
	thread->next = threads;
	threads = thread;
	this_thread = thread;
	return 0;
}

/* Here rather than in the handler, so that the caller learns of a failure. */
static int open_own_event(void)
{
	int error = self_open(&this_thread->event, &recording.spec.request, recording.signal);

	/* Threads are often created with every signal blocked. */
	if (!error)
		sigdelset(&holder_mask, recording.signal);
	return error;
}

static int join_recording(void)
{
	int error = open_own_event();

	if (!error) {
		attach(this_thread);
		return 0;
	}
	this_thread->open_error = error;
	/* Once: a program with too many threads would repeat it for each. */
	return fetch_add(&recording.missed_threads, 1) ? -error :
							 event_spec_explain(&recording.spec, error);
}

int armstack_register_thread(void)
{
	int error = set_up_once();

	if (error || this_thread)
		return error;
	lock();
	error = add_this_thread();
	if (!error && is_recording())
		error = join_recording();
	unlock();
	return error;
}

static int prepare(const struct armstack_options *options, pid_t owner)
{
	int error = event_spec_parse(&recording.spec, options);

	if (!error)
		error = add_this_thread();
	if (error)
		return error;
	if (!strcmp(recording.spec.name, "minor-faults") && !kernel_counts_minor_faults())
		return log_error(ENOTSUP,
				 "this kernel never reports minor-faults: use page-faults");
	begin_counting();
	recording.signal = options->signal;
	recording.flags = options->flags;
	recording.max_depth = options->max_depth;

	error = open_own_event();
	if (error)
		return event_spec_explain(&recording.spec, error);
	error = handler_install(options->signal);
	if (!error)
		error = recording_open(options->output, owner);
	if (error)
		self_close(&this_thread->event);
	return error;
}

static void begin(bool is_first)
{
	recording.prompt = self_signals_promptly(&recording.spec.request, recording.signal);
	if (is_first && !recording.prompt && recording.spec.is_fault)
		warn("this kernel holds this event's signal until its next tick, so faults have no callers; use armstack record");
	if (is_first && recording.spec.is_slowed)
		warn("the clock samples below the tick rate: build the kernel with CONFIG_HIGH_RES_TIMERS");
	write_process();
	store_release(&recording.active, 1);
	for (struct thread *thread = threads; thread; thread = thread->next)
		attach(thread);
}

int session_start(const struct armstack_options *given, pid_t owner)
{
	struct armstack_options options;
	int error = options_resolve(&options, given);

	if (!error)
		error = set_up_once();
	if (error)
		return error;
	lock();
	if (recording.active)
		error = log_error(EBUSY, "already recording to %s", recording.path);
	else
		error = prepare(&options, owner);
	if (!error)
		begin(!owner);
	unlock();
	return error;
}

int armstack_start(const struct armstack_options *options)
{
	return session_start(options, 0);
}

static void wait_for_zero(const uint32_t *count)
{
	/* Not sched_yield(), which would never let a thread of lower priority finish. */
	while (__atomic_load_n(count, __ATOMIC_SEQ_CST))
		nanosleep(&(struct timespec){ .tv_nsec = 100000 }, NULL);
}

static int finish(void)
{
	for (struct thread *thread = threads; thread; thread = thread->next)
		self_disable(&thread->event);
	__atomic_store_n(&recording.active, 0, __ATOMIC_SEQ_CST);
	wait_for_zero(&recording.users);
	for (struct thread *thread = threads; thread; thread = thread->next) {
		wait_for_zero(&thread->busy);
		detach(thread);
	}
	if (!handler_is_in_place(recording.signal))
		warn("the program replaced the handler of the sampling signal; choose another signal");
	write_end();
	recording_close();
	if (recording.error)
		return log_error(recording.error, "cannot write %s: %s; %u samples were lost",
				 recording.path, strerror(recording.error), recording.lost);
	return 0;
}

int armstack_stop(void)
{
	int error;

	lock();
	error = is_recording() ? finish() : log_error(EINVAL, "no recording to stop");
	unlock();
	return error;
}

__attribute__((destructor(101))) static void stop_at_exit(void)
{
	if (!is_recording())
		return;
	lock();
	if (is_recording())
		finish();
	unlock();
}

void session_abandon(void)
{
	struct thread *thread = this_thread;

	if (!is_recording() || !recording_enter())
		return;
	this_thread = NULL;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (thread)
		sample_remains(thread);
	write_end();
	recording_leave();
}
