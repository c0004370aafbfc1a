// SPDX-License-Identifier: GPL-2.0
/* armstack record: joins a source to the timeline, and the timeline to the file. */
#include <inttypes.h>
#include <unistd.h>

#include "capture/images.h"
#include "capture/jit_files.h"
#include "capture/priority.h"
#include "capture/sources.h"
#include "cmd/record/session.h"
#include "lib/heap/names.h"
#include "lib/perfdata/compress.h"

/* A commit is made when the recorder is awake anyway, if it can wait for that. */
#define COMMIT_INTERVAL (250 * NSEC_PER_MSEC)

static volatile sig_atomic_t interrupted, asked_to_save;

static void on_signal(int number)
{
	if (number == SIGUSR2)
		asked_to_save = true;
	else if (number != SIGCHLD)
		interrupted = true;
}

/* They are delivered only while the recorder sleeps, so that none slips in just before that. */
static void catch_signals(bool saves_on_request)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGUSR2 };
	struct sigaction action = { .sa_handler = on_signal };
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(numbers) - !saves_on_request; i++) {
		/* nohup asked for that. */
		if (numbers[i] == SIGHUP && signal(SIGHUP, SIG_IGN) == SIG_IGN)
			continue;
		sigaction(numbers[i], &action, NULL);
		sigaddset(&blocked, numbers[i]);
	}
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static void tell_budget(const struct session *session)
{
	const struct memory_budget *memory = &session->options.request.memory;

	if (!memory->is_short)
		return;
	notice("memory is short, so the recorder's caches take %s", size_text(memory->caches));
	if (session->output.in_memory)
		notice("the file is kept in memory, so the recording ends at %s at the latest",
		       size_text(memory->file));
}

static void begin_recording(struct session *session)
{
	uint64_t now = session->ops->collect(session->source);

	images_init(now);
	session->start = now;
	session->now = now;
	session->end = session->options.duration ? now + session->options.duration : UINT64_MAX;
	if (session->options.flight.last) {
		flight_start(session);
		return;
	}
	begin_file(session, now);
	if (commit_file(session, false))
		errx(1, "cannot write %s: %s", session->output.name,
		     strerror(session->writer.error));
}

static void start(struct session *session)
{
	struct record_options *options = &session->options;
	struct source_request *request = &options->request;

	request->memory = make_memory_budget("record");
	if (options->compress)
		request->memory.buffers_at_most -= PERFDATA_COMPRESSOR_MEMORY;
	find_targets(session);
	(options->flight.last ? output_prepare : output_open)(&session->output, options->output);
	if (options->command)
		workload_prepare(&session->workload, options->command);
	if (!request->all && !request->nr_pids && !options->nr_names)
		request->command = session->workload.pid;
	/* The command has been forked, so it does not inherit this. */
	be_killed_first();
	catch_signals(options->flight.last);

	session->ops = choose_source(options->source, request);
	session->summary.source_name = session->ops->name;
	session->source = session->ops->open(request);
	tell_budget(session);
	session->summary.source = session->source;
	open_timeline(session);
	begin_recording(session);
	timeline_start(session->timeline, session->start, request->command);
	session->ops->start(session->source);
	meet_running_threads(session);
	follow_targets(session);
	run_first();
	if (options->command)
		workload_start(&session->workload);
	if (!session->flight.window)
		output_publish(&session->output);
	if (options->ready_fd >= 0 &&
	    (write(options->ready_fd, "\n", 1) < 0 || close(options->ready_fd)))
		warn("--ready-fd");
}

static bool should_end(struct session *session)
{
	return interrupted || (session->writer.error && !session->flight.window) ||
	       session->now >= session->end || workload_has_ended(&session->workload) ||
	       targets_have_ended(session);
}

/* A wait that returns at once delivers no signal, and under overload every wait does. */
static void take_pending_signals(const sigset_t *none)
{
	sigset_t blocked;

	sigprocmask(SIG_SETMASK, none, &blocked);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
}

/* The files that a recording keeps may take half of the memory that is left for it. */
static struct keeper *keeper_of(struct session *session)
{
	uint64_t limit = session->options.request.memory.file;
	uint64_t room =
		session->is_full ? 0 : (limit - min_u64(limit, session->writer.written)) / 2;

	session->keeper.room =
		session->output.in_memory && !session->flight.window ? room : UINT64_MAX;
	return &session->keeper;
}

static void copy_jit_files(struct session *session)
{
	if (jit_files_are_expected())
		jit_files_copy(keeper_of(session), session->ops->collect(session->source));
}

static void checkpoint(struct session *session)
{
	look_at_waits(session, true);
	timeline_checkpoint(session->timeline);
	if (images_want_sweep()) {
		timeline_visit_code(session->timeline, images_keep);
		images_sweep(keeper_of(session));
	}
	copy_jit_files(session);
	close_unused_watches(session);
	if (session->flight.window)
		flight_let_go(session);
	else
		commit_file(session, false);
	show_progress(&session->summary);
}

static void run(struct session *session)
{
	uint64_t next_commit = session->now + COMMIT_INTERVAL;
	sigset_t none;

	sigemptyset(&none);
	while (!should_end(session)) {
		uint64_t interval = follow_targets(session);

		note_sleep(true);
		session->ops->wait(session->source, min_u64(interval, session->end - session->now),
				   &none);
		note_sleep(false);
		drain(session, session->ops->collect(session->source));
		if (session->flight.window) {
			flight_poll(session, asked_to_save);
			asked_to_save = false;
		}
		if (session->now < next_commit)
			continue;
		checkpoint(session);
		take_pending_signals(&none);
		next_commit = session->now + COMMIT_INTERVAL;
	}
}

/* Returns 0 or an errno. */
static int end_file(struct session *session)
{
	copy_jit_files(session);
	if (session->flight.window)
		return flight_finish(session);
	timeline_finish(session->timeline);
	images_sweep(keeper_of(session));
	return commit_file(session, true);
}

static int finish(struct session *session)
{
	bool command_ended = workload_has_ended(&session->workload) && !interrupted;
	const struct source_ops *ops = session->ops;
	int error;

	session->end = min_u64(session->end, ops->collect(session->source));
	if (ops->look) {
		drain(session, session->end);
		look_at_waits(session, false);
	}
	ops->stop(session->source);
	drain(session, ops->collect(session->source));
	clear_progress();
	ops->tell_losses(session->source);
	drain(session, ops->collect(session->source));
	stop_running_first();
	if (timeline_relayed_wakeups(session->timeline))
		notice("%" PRIu64
		       " wake-ups have no waker: it was on another CPU, and this kernel does not say who it was",
		       timeline_relayed_wakeups(session->timeline));
	if (timeline_java_obstacle(session->timeline))
		notice("interpreted Java methods have no frames: %s",
		       timeline_java_obstacle(session->timeline));
	workload_stop(&session->workload);

	error = output_close(&session->output, end_file(session));
	session->summary.completed = timeline_completed_stacks(session->timeline);
	session->summary.bytes = session->writer.written;
	show_summary(&session->summary, session->output.name);
	if (error && session->flight.window)
		errx(1, "cannot write %s: %s", session->output.name, strerror(error));
	if (error)
		errx(1, "cannot write %s: %s. What was written before that can be read",
		     session->output.name, strerror(error));
	if (session->is_full || session->flight.has_failed)
		return 1;
	return command_ended ? session->workload.status : 0;
}

int cmd_record(int argc, char **argv)
{
	static struct session session;

	parse_record_options(&session.options, argc, argv);
	settle_remote_options(&session.options.remote, "record");
	if (!IS_DEVICE_HELPER && is_remote(&session.options.remote))
		return record_remotely(&session.options);
	session.argv = argv;
	start(&session);
	run(&session);
	return finish(&session);
}
