// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "lib/sys/sys.h"
#include "sampler/handler.h"
#include "sampler/java.h"
#include "sampler/log.h"
#include "sampler/output.h"
#include "sampler/recording.h"
#include "sampler/registry.h"
#include "sampler/session.h"

bool session_is_recording(void)
{
	return load_acquire(&recording.active) && sys_getpid() == recording.pid;
}

static void warn(const char *text)
{
	RECORDING_WRITE(PERFDATA_NOTICE, .text = text);
	log_warning(text);
}

/* For the main thread, even if it is not sampled: readers name the process after it. */
static void write_process(void)
{
	int fd = sys_open("/proc/self/comm", O_RDONLY);
	char comm[17] = "";

	if (sys_read(fd, comm, sizeof(comm) - 1) > 0)
		comm[strlen(comm) - 1] = '\0';
	else
		sys_call(SYS_prctl, PR_GET_NAME, comm);
	sys_close(fd);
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

/* Returns why a clock comes from timers, or NULL. A signal that is held back could interrupt a sleep. */
static const char *choose_source(struct thread *self)
{
	struct self_request *request = &recording.spec.request;
	int error = self_open(&self->source.event, request, request->event.period, self->tid,
			      recording.signal);
	struct timespec tick = {};

	self_close(&self->source.event);
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	recording.tick = tick.tv_nsec;
	recording.prompt = error || self_signals_promptly(request, recording.signal);
	if (!recording.prompt && recording.spec.is_fault && self_hurry_signals())
		recording.prompt = self_signals_promptly(request, recording.signal);
	recording.uses_timers = recording.spec.is_clock && (error || !recording.prompt);
	request->with_stack =
		recording.spec.is_fault && !request->event.format && !recording.prompt;
	if (!recording.uses_timers)
		return NULL;
	return error == ENOSYS ? "this kernel has no perf events" :
	       error	       ? "perf events are denied" :
				 "this kernel holds back the signals of perf events";
}

static void tell_limits(const struct thread *self, const char *why_timers)
{
	char text[200];

	if (why_timers) {
		snprintf(
			text, sizeof(text),
			"%s comes from each thread's CPU-time timer, at most %u times a second, since %s",
			recording.spec.name, (unsigned int)(NSEC_PER_SEC / self->source.period),
			why_timers);
		RECORDING_WRITE(PERFDATA_NOTICE, .text = text);
	} else if (!recording.prompt && self->source.event.has_stacks) {
		RECORDING_WRITE(
			PERFDATA_NOTICE,
			.text = "this kernel holds this event's signal until its next tick, so stacks are unwound from its copies of 4 KiB, and have no labels");
	} else if (!recording.prompt && recording.spec.is_fault) {
		warn("this kernel holds this event's signal until its next tick, so faults have no callers; load armstack.ko, and let this user read /dev/armstack-signals");
	} else if (recording.spec.is_slowed) {
		warn("the clock samples below the tick rate: build the kernel with CONFIG_HIGH_RES_TIMERS");
	}
}

static int begin(const struct armstack_options *options, bool has_joined)
{
	int error = event_spec_parse(&recording.spec, options);
	struct thread *self = error ? NULL : registry_add_self();
	const char *why_timers;

	if (!self)
		return error ?: -ENOMEM;
	if (!strcmp(recording.spec.name, "minor-faults") && !kernel_counts_minor_faults())
		return log_error(ENOTSUP,
				 "this kernel never reports minor-faults: use page-faults");
	recording_count_anew();
	recording.signal = options->signal;
	recording.flags = options->flags;
	recording.max_depth = options->max_depth;
	why_timers = choose_source(self);
	error = source_open(self);
	error = error ? event_spec_explain(&recording.spec, error) :
			handler_install(options->signal);
	if (!error && !has_joined)
		error = output_begin(options->output);
	if (error) {
		source_forget(self, false);
		self_stop_hurrying();
		return error;
	}
	if (!has_joined)
		tell_limits(self, why_timers);
	write_process();
	store_release(&recording.active, 1);
	registry_start_all(self);
	return 0;
}

int session_start(const struct armstack_options *given, bool has_joined)
{
	struct armstack_options options;
	int error = options_resolve(&options, given);

	if (error)
		return error;
	registry_set_up();
	/* The program asks for it, so its filter must allow it. */
	recording.is_sealed = false;
	registry_lock();
	error = recording.active ? log_error(EBUSY, "already recording to %s", recording.path) :
				   begin(&options, has_joined);
	registry_unlock();
	return error;
}

int armstack_start(const struct armstack_options *options)
{
	return session_start(options, false);
}

static int finish(void)
{
	int error;

	__atomic_store_n(&recording.active, 0, __ATOMIC_SEQ_CST);
	registry_stop_all();
	self_stop_hurrying();
	if (java_was_missed())
		RECORDING_WRITE(PERFDATA_NOTICE, .text = JAVA_IS_UNKNOWN);
	if (!handler_is_in_place(recording.signal))
		warn("the program replaced the handler of the sampling signal; choose another signal");
	write_end();
	error = recording_descriptor();
	error = recording.error ?: error < 0 ? -error : 0;
	output_close();
	if (error)
		return log_error(error, "cannot write %s: %s; %u samples were lost", recording.path,
				 strerror(error), recording.lost);
	return 0;
}

int armstack_stop(void)
{
	int error;

	registry_lock();
	error = session_is_recording() ? finish() : log_error(EINVAL, "no recording to stop");
	registry_unlock();
	return error;
}

__attribute__((destructor(101))) void session_end(void)
{
	if (!session_is_recording())
		return;
	registry_lock();
	if (session_is_recording())
		finish();
	registry_unlock();
}

void session_seal(const char *notice)
{
	if (!session_is_recording())
		return;
	registry_lock();
	if (session_is_recording()) {
		RECORDING_WRITE(PERFDATA_NOTICE, .text = notice);
		finish();
		recording.is_sealed = true;
	}
	registry_unlock();
}

void session_abandon(void)
{
	struct thread *thread;

	if (!session_is_recording())
		return;
	block_signals_but(0);
	thread = thread_find(sys_gettid());
	if (!recording_enter())
		return;
	if (thread)
		source_close(thread);
	write_end();
	recording_leave();
}
