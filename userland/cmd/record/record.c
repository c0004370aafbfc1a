// SPDX-License-Identifier: GPL-2.0
/* armstack record: joins a source to the timeline, and the timeline to the file. */
#include <inttypes.h>
#include <unistd.h>

#include "capture/images.h"
#include "capture/jit_files.h"
#include "capture/kernel_symbols.h"
#include "capture/priority.h"
#include "capture/snapshot.h"
#include "capture/sources.h"
#include "capture/undo.h"
#include "cmd/record/record.h"
#include "lib/events/events.h"
#include "lib/heap/names.h"
#include "lib/perfdata/compress.h"
#include "timeline/timeline.h"

/* A commit is made when the recorder is awake anyway, if it can wait for that. */
#define COMMIT_INTERVAL (250 * NSEC_PER_MSEC)

#define WRITE_BUFFER_SIZE (128 << 10)
#define MAX_COMMAND_TEXT 1000

struct session {
	struct record_options options;
	const struct source_ops *ops;
	struct source *source;
	struct timeline *timeline;
	struct workload workload;
	struct output output;
	struct perfdata_writer writer;
	struct summary summary;
	struct keeper keeper;
	size_t nr_notices; /* in the file */
	uint64_t start, now;
	uint64_t end; /* no later record counts */
	bool lost_since_end;
	bool is_full; /* the file has taken all the memory that it may */
};

static struct session the_session;

static size_t read_memory(pid_t pid, uint32_t address, void *bytes, size_t size)
{
	if (!the_session.ops->read_memory)
		return proc_read_memory(pid, address, bytes, size);
	return the_session.ops->read_memory(the_session.source, pid, address, bytes, size);
}

static bool expect_java(pid_t pid)
{
	if (the_session.ops->expect_java)
		the_session.ops->expect_java(the_session.source, pid);
	return the_session.ops->expect_java;
}

static const struct machine this_machine = {
	proc_stat,   proc_maps,	  proc_open_file,   image_for, kernel_symbols_update,
	read_memory, expect_java, jit_files_expect,
};

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
	if (number != SIGCHLD)
		interrupted = true;
}

/* They are delivered only while the recorder sleeps, so that none slips in just before that. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD };
	struct sigaction action = { .sa_handler = on_signal };
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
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

static void write_record(void *context, const struct perfdata_record *record)
{
	struct session *session = context;

	summary_count(&session->summary, record);
	perfdata_write(&session->writer, record);
}

static void teach_source(void *context, const struct unwind_lesson *lesson)
{
	struct session *session = context;

	session->ops->teach(session->source, lesson);
}

/* One ring of samples can be larger than the file may be, so this follows each record. */
static void end_if_full(struct session *session, uint64_t time)
{
	uint64_t size = session->writer.written + session->writer.used;

	if (size < session->output.next_look || session->is_full ||
	    !output_is_full(&session->output, size, &session->options.request.memory))
		return;
	session->is_full = true;
	session->end = min_u64(session->end, max_u64(time, session->now));
}

/*
 * A loss is told of late, and may be of records that count. A thread's first stack after the end
 * is that of the wait that it was in, unless that one was lost.
 */
static bool counts_after_end(struct session *session, const struct record *record)
{
	bool is_loss = record->type == RECORD_LOST || record->type == RECORD_GAP;

	session->lost_since_end |= is_loss;
	return is_loss || (record->type == RECORD_WAITED && !session->lost_since_end);
}

/* Brings the recording up to a time that the source has just collected. */
static void drain(struct session *session, uint64_t now)
{
	struct record record;

	while (session->ops->next(session->source, &record)) {
		if (record.stamp.time > session->end) {
			if (!counts_after_end(session, &record))
				continue;
			record.stamp.time = session->end;
			record.resumed = false;
		}
		if ((record.type == RECORD_LOST || record.type == RECORD_GAP) && record.lost)
			session->summary.source_lost = true;
		timeline_add(session->timeline, &record);
		end_if_full(session, record.stamp.time);
	}
	session->now = min_u64(now, session->end);
	session->summary.duration = session->now - session->start;
	timeline_advance(session->timeline, session->now);
}

static void look_at(struct session *session, pid_t tid)
{
	session->ops->look(session->source, tid);
	drain(session, session->ops->collect(session->source));
}

/* Gets the stacks of waits that are about to be written, although they have not ended. */
static void look_at_waits(struct session *session, bool long_only)
{
	pid_t tid = 0;

	while (session->ops->look &&
	       (tid = timeline_next_bare_wait(session->timeline, tid, long_only)))
		look_at(session, tid);
}

/* Returns 0 or an errno. */
static int commit(struct session *session, bool finished)
{
	const char *const *notices;

	for (size_t count = get_notes(&notices); session->nr_notices < count;)
		write_record(session,
			     &(struct perfdata_record){ PERFDATA_NOTICE,
							.text = notices[session->nr_notices++] });
	return perfdata_commit(&session->writer, session->now, finished);
}

static void begin_file(struct session *session, char **argv)
{
	char command[MAX_COMMAND_TEXT] = "armstack";
	struct perfdata_setup setup = {
		.events = session->source->events,
		.nr_events = session->source->nr_events,
		.stream = session->output.stream,
		.command = command,
		.compressor = session->options.compress ? perfdata_compressor_new() : NULL,
	};

	for (size_t used; *argv && (used = strlen(command)) + 1 < sizeof(command); argv++)
		snprintf(command + used, sizeof(command) - used, " %s", *argv);
	setup.tracing_data =
		make_tracing_data(setup.events, setup.nr_events, &setup.tracing_data_size);
	setup.time = session->ops->collect(session->source);
	images_init(setup.time);
	session->start = setup.time;
	session->now = setup.time;
	session->end =
		session->options.duration ? setup.time + session->options.duration : UINT64_MAX;

	perfdata_init(&session->writer, session->output.fd, xmalloc(WRITE_BUFFER_SIZE),
		      WRITE_BUFFER_SIZE);
	perfdata_begin(&session->writer, &setup);
	if (commit(session, false))
		errx(1, "cannot write %s: %s", session->output.name,
		     strerror(session->writer.error));
	free((void *)setup.tracing_data);
}

static struct timeline *open_timeline(struct session *session)
{
	struct source *source = session->source;

	return timeline_new(&(struct timeline_setup){
		.machine = &this_machine,
		.kallsyms = &source->kallsyms,
		.events = source->events,
		.waits_id = source->waits_id,
		.min_wait = session->options.request.min_wait,
		.stack_size = source->stack_size,
		.cache_size = session->options.request.memory.caches,
		.data_mappings = source->data_mappings,
		.hides_execs = source->hides_execs,
		.write = write_record,
		.teach = session->ops->teach ? teach_source : NULL,
		.context = session,
	});
}

/* Sampling has begun, so the source is read between one thread and the next. */
static void meet_running_thread(struct session *session, struct thread_id id, pid_t watch)
{
	struct record record;
	bool found = timeline_meet(session->timeline, id, watch);

	if (found && session->ops->look) {
		look_at(session, id.tid);
		return;
	}
	found = found && snapshot_thread(id, &session->source->kallsyms, &record);
	record.stamp.time = session->ops->collect(session->source);
	if (found)
		timeline_add(session->timeline, &record);
	drain(session, record.stamp.time);
}

static void meet_running_threads(struct session *session)
{
	struct thread_id *ids = session->source->threads;
	size_t count = session->source->nr_threads;
	bool all = session->options.request.all, one_watch = all || session->source->has_one_watch;

	/* Each must know its own watch before a record comes through another. */
	for (size_t i = 0; i < count; i++)
		timeline_meet(session->timeline, ids[i], one_watch ? WATCH_ALL : ids[i].tid);
	if (all)
		count = proc_list_others(&ids);
	for (size_t i = 0; i < count; i++)
		if (!is_guard(ids[i].pid))
			meet_running_thread(session, ids[i], one_watch ? WATCH_ALL : ids[i].tid);
	if (all)
		free(ids);
	timeline_met_all(session->timeline);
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

static void start(struct session *session, char **argv)
{
	struct record_options *options = &session->options;
	struct source_request *request = &options->request;

	request->memory = make_memory_budget("record");
	if (options->compress)
		request->memory.buffers_at_most -= PERFDATA_COMPRESSOR_MEMORY;
	output_open(&session->output, options->output);
	if (options->command)
		workload_prepare(&session->workload, options->command);
	if (!request->all && !request->nr_pids)
		request->command = session->workload.pid;
	/* The command has been forked, so it does not inherit this. */
	be_killed_first();
	catch_signals();

	session->ops = choose_source(options->source, request);
	session->summary.source_name = session->ops->name;
	session->source = session->ops->open(request);
	tell_budget(session);
	session->summary.source = session->source;
	session->timeline = open_timeline(session);
	begin_file(session, argv);
	timeline_start(session->timeline, session->start, request->command);
	session->ops->start(session->source);
	meet_running_threads(session);
	run_first();
	if (options->command)
		workload_start(&session->workload);
	output_publish(&session->output);
}

static bool should_end(struct session *session)
{
	return interrupted || session->writer.error || session->now >= session->end ||
	       workload_has_ended(&session->workload) ||
	       (session->options.request.nr_pids && !timeline_has_live_threads(session->timeline));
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

	session->keeper = (struct keeper){ write_record, session,
					   session->output.in_memory ? room : UINT64_MAX,
					   session->keeper.taken };
	return &session->keeper;
}

static void copy_jit_files(struct session *session)
{
	if (jit_files_are_expected())
		jit_files_copy(keeper_of(session), session->ops->collect(session->source));
}

static void run(struct session *session)
{
	uint64_t next_commit = session->now + COMMIT_INTERVAL;
	sigset_t none;

	sigemptyset(&none);
	while (!should_end(session)) {
		note_sleep(true);
		session->ops->wait(session->source, session->end - session->now, &none);
		note_sleep(false);
		drain(session, session->ops->collect(session->source));
		if (session->now < next_commit)
			continue;
		look_at_waits(session, true);
		timeline_checkpoint(session->timeline);
		if (images_want_sweep()) {
			timeline_visit_code(session->timeline, images_keep);
			images_sweep(keeper_of(session));
		}
		copy_jit_files(session);
		commit(session, false);
		show_progress(&session->summary);
		take_pending_signals(&none);
		next_commit = session->now + COMMIT_INTERVAL;
	}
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
	timeline_finish(session->timeline);
	if (timeline_relayed_wakeups(session->timeline))
		notice("%" PRIu64
		       " wake-ups have no waker: it was on another CPU, and this kernel does not say who it was",
		       timeline_relayed_wakeups(session->timeline));
	if (timeline_java_obstacle(session->timeline))
		notice("interpreted Java methods have no frames: %s",
		       timeline_java_obstacle(session->timeline));
	workload_stop(&session->workload);
	copy_jit_files(session);
	images_sweep(keeper_of(session));

	error = output_close(&session->output, commit(session, true));
	session->summary.completed = timeline_completed_stacks(session->timeline);
	session->summary.bytes = session->writer.written;
	show_summary(&session->summary, session->output.name);
	if (error)
		errx(1, "cannot write %s: %s. What was written before that can be read",
		     session->output.name, strerror(error));
	if (session->is_full)
		return 1;
	return command_ended ? session->workload.status : 0;
}

int cmd_record(int argc, char **argv)
{
	parse_record_options(&the_session.options, argc, argv);
	start(&the_session, argv);
	run(&the_session);
	return finish(&the_session);
}
