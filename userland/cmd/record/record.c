// SPDX-License-Identifier: GPL-2.0
/* armstack record: sets a recording up, runs it, and ends it. */
#include <inttypes.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "capture/perf/attach.h"
#include "capture/perf/dispatch.h"
#include "lib/events/events.h"
#include "capture/notices.h"
#include "cmd/record/output.h"
#include "capture/perf/scheduler.h"
#include "capture/snapshot.h"
#include "cmd/record/summary.h"
#include "timeline/tasks.h"
#include "timeline/waits.h"
#include "cmd/record/workload.h"

/* A commit is made when the recorder is awake anyway, if it can wait for that. */
#define COMMIT_INTERVAL (250 * NSEC_PER_MSEC)
#define LONGEST_SLEEP (250 * NSEC_PER_MSEC)
/* A starting program maps file after file. They are read in batches this far apart. */
#define TASKS_INTERVAL (5 * NSEC_PER_MSEC)

#define SAMPLES_IN_RING 256
#define MIN_SAMPLES_IN_RING 32
#define WRITE_BUFFER_SIZE (128 << 10)
#define MAX_COMMAND_TEXT 1000

struct session {
	struct record_options options;
	struct plan plan;
	struct rings rings;
	struct taps taps;
	struct workload workload;
	struct output output;
	struct perfdata_writer writer;
	struct recorder recorder;
	uint64_t end; /* no later record counts */
	uint64_t missed_before;
	unsigned int cpu_returns;
	sigset_t waking_signals;
};

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
	if (number != SIGCHLD)
		interrupted = true;
}

/* They are delivered only while the recorder sleeps, so that none slips in just before that. */
static void catch_signals(struct session *session)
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
	sigemptyset(&session->waking_signals);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static void on_record(void *context, const struct perf_event_header *record, enum ring_kind ring)
{
	struct session *session = context;
	struct perfdata_stamp stamp = read_stamp(record);
	const struct tap *tap = tap_with_id(&session->taps, stamp.id);
	struct origin origin = { ring, tap ? tap->source : NULL, tap ? tap->root : -1 };

	if (stamp.time > session->end)
		origin.source = NULL;
	else if (stamp.time > session->recorder.time)
		session->recorder.time = stamp.time;
	dispatch(&session->recorder, record, &stamp, &origin);
}

/* Brings the recording up to now. Returns how full the fullest ring of samples was. */
static uint32_t drain(struct session *session)
{
	uint64_t now = rings_now(&session->rings);
	uint32_t fullest = rings_drain(&session->rings, now, on_record, session);

	session->recorder.time = now < session->end ? now : session->end;
	return fullest;
}

static void open_rings(struct session *session)
{
	const struct record_options *options = &session->options;
	uint32_t stack_size = options->stack_size ?: DEFAULT_STACK_SIZE, ring_size = 1 << 20;

	while (ring_size < stack_size * SAMPLES_IN_RING)
		ring_size *= 2;
	rings_open(&session->rings, options->ring_size ?: ring_size, options->ring_size);

	ring_size = session->rings.sample_ring_size;
	if (!options->stack_size && stack_size * MIN_SAMPLES_IN_RING > ring_size) {
		stack_size = ring_size / MIN_SAMPLES_IN_RING;
		notice("rings of %u KiB allow %u bytes of stack a sample: raise kernel.perf_event_mlock_kb or -m, or set -s",
		       ring_size >> 10, stack_size);
	}
	plan_stack_size(&session->plan, stack_size);
}

static void load_kernel_symbols(struct session *session)
{
	struct kallsyms *kallsyms = &session->recorder.kallsyms;

	if (session->plan.sources[0].attr.exclude_kernel)
		return;
	kallsyms_load(kallsyms);
	if (!kallsyms->count)
		notice("kernel frames have no names, and wait reasons come from system calls: %s",
		       kallsyms->hidden ? "sysctl kernel.kptr_restrict=0" :
					  "build the kernel with CONFIG_KALLSYMS");
}

static bool records_command(const struct record_options *options)
{
	return !options->all && !options->nr_pids;
}

static struct running_threads open_taps(struct session *session)
{
	const struct record_options *options = &session->options;
	struct rlimit files;
	int error;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);

	taps_init(&session->taps, &session->plan, &session->rings);
	taps_open_cpus(&session->taps);
	if (options->nr_pids)
		return attach_to(&session->taps, options->pids, options->nr_pids);
	if (records_command(options)) {
		error = taps_open_thread(&session->taps, session->workload.pid, true);
		if (error)
			errx(1, "cannot open the events: %s", strerror(error));
	}
	return (struct running_threads){};
}

static uint64_t module_missed(const struct session *session)
{
	char *text = session->plan.uses_module ?
			     read_text("/sys/module/armstack/parameters/missed") :
			     NULL;
	uint64_t missed = text ? strtoull(text, NULL, 10) : 0;

	free(text);
	return missed;
}

static void begin_file(struct session *session, char **argv)
{
	struct recorder *recorder = &session->recorder;
	char command[MAX_COMMAND_TEXT] = "armstack";
	struct perfdata_setup setup = {
		.events = session->plan.events,
		.nr_events = session->plan.nr_events,
		.stream = session->output.stream,
		.page_size = getpagesize(),
		.command = command,
	};
	void *tracing_data =
		make_tracing_data(setup.events, setup.nr_events, &setup.tracing_data_size);
	struct timespec wall;

	for (size_t used; *argv && (used = strlen(command)) + 1 < sizeof(command); argv++)
		snprintf(command + used, sizeof(command) - used, " %s", *argv);
	setup.tracing_data = tracing_data;
	setup.time = rings_now(&session->rings);
	clock_gettime(CLOCK_REALTIME, &wall);
	setup.wall_time = wall.tv_sec * NSEC_PER_SEC + wall.tv_nsec;

	recorder->start = setup.time;
	recorder->time = setup.time;
	recorder->wall_start = setup.wall_time;
	session->end =
		session->options.duration ? setup.time + session->options.duration : UINT64_MAX;

	perfdata_init(&session->writer, session->output.fd, xmalloc(WRITE_BUFFER_SIZE),
		      WRITE_BUFFER_SIZE);
	perfdata_begin(&session->writer, &setup);
	write_notices(&session->writer);
	if (perfdata_commit(&session->writer, setup.time, false))
		errx(1, "cannot write %s: %s", session->output.name,
		     strerror(session->writer.error));
	free(tracing_data);
}

/* Sampling has begun, so the rings are read between one thread and the next. */
static void meet_running_threads(struct session *session, struct running_threads threads)
{
	struct recorder *recorder = &session->recorder;

	for (size_t i = 0; i < threads.count; i++) {
		struct thread *thread =
			meet_thread(recorder, threads.all[i].pid, threads.all[i].tid);
		bool unseen = thread->state == THREAD_UNSEEN;

		if (unseen && session->plan.waits_event >= 0) {
			snapshot_wait(recorder, thread);
			thread->wait.stack_read = rings_now(&session->rings);
		}
		drain(session);
	}
	free(threads.all);
}

static void start(struct session *session, char **argv)
{
	const struct record_options *options = &session->options;
	struct recorder *recorder = &session->recorder;
	struct running_threads threads;

	make_plan(&session->plan, options);
	output_open(&session->output, options->output);
	if (options->command)
		workload_prepare(&session->workload, options->command);
	catch_signals(session);

	*recorder = (struct recorder){ &session->plan, &session->writer, .self = getpid() };
	tasks_init(recorder);
	stacks_init(recorder);
	open_rings(session);
	load_kernel_symbols(session);
	threads = open_taps(session);
	if (session->plan.wakeups_may_be_queued && session->rings.nr_cpus > 1)
		keep_wakeups_with_waker();
	session->missed_before = module_missed(session);

	begin_file(session, argv);
	taps_enable(&session->taps, records_command(options));
	if (records_command(options)) {
		add_thread(recorder, session->workload.pid, session->workload.pid)->state =
			THREAD_RUNNING;
	} else {
		for (size_t i = 0; i < threads.count; i++)
			meet_thread(recorder, threads.all[i].pid, threads.all[i].tid)->root =
				threads.all[i].tid;
		meet_running_threads(session, options->all ? list_all_threads() : threads);
	}
	recorder->met_all = true;
	run_first();
	if (options->command)
		workload_start(&session->workload);
	output_publish(&session->output);
}

static void follow_cpus(struct session *session)
{
	unsigned int returned = taps_follow_cpus(&session->taps);

	if (session->options.all) {
		session->cpu_returns += returned;
		session->recorder.gaps += returned;
	}
}

static void commit(struct session *session)
{
	struct recorder *recorder = &session->recorder;

	follow_cpus(session);
	visit_threads(recorder, announce_long_wait);
	tasks_sweep(recorder);
	perfdata_commit(&session->writer, recorder->time, false);
	show_progress(recorder);
}

static bool should_end(struct session *session)
{
	return interrupted || session->writer.error || session->recorder.time >= session->end ||
	       workload_has_ended(&session->workload) ||
	       (session->options.nr_pids && !session->recorder.nr_live_threads);
}

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/*
 * A ring wakes its reader when half full, but many kernels put that off until the next tick.
 * So also wake when, at the pace just seen, five eighths of the ring will have filled.
 */
static uint64_t time_to_fill(const struct session *session, uint32_t filled, uint64_t elapsed)
{
	uint64_t room = session->rings.sample_ring_size / 8 * 5;

	return least(least(elapsed, LONGEST_SLEEP) * room / (filled + 1), LONGEST_SLEEP);
}

static void run(struct session *session)
{
	const uint64_t *now = &session->recorder.time;
	uint64_t next_commit = *now + COMMIT_INTERVAL, patience = TASKS_INTERVAL;
	struct wakeup wakeup = {};

	while (!should_end(session)) {
		uint64_t timeout = least(session->end - *now, patience);
		uint64_t before = *now;
		uint32_t filled;

		if (wakeup.tasks)
			timeout = least(timeout, TASKS_INTERVAL);
		wakeup =
			taps_wait(&session->taps, timeout, !wakeup.tasks, &session->waking_signals);
		if (wakeup.cpus)
			follow_cpus(session);
		filled = drain(session);
		patience = time_to_fill(session, filled, *now - before);
		if (*now >= next_commit) {
			commit(session);
			next_commit = *now + COMMIT_INTERVAL;
		}
	}
}

static void tell_of_gaps(struct session *session)
{
	uint64_t missed = module_missed(session) - session->missed_before;

	if (missed) {
		write_lost(&session->recorder, missed);
		notice("armstack.ko missed %" PRIu64 " events, counted as lost", missed);
	}
	if (session->recorder.throttled)
		notice("the kernel paused sampling %" PRIu64
		       " times: lower the rate, or raise kernel.perf_event_max_sample_rate",
		       session->recorder.throttled);
	if (session->cpu_returns)
		notice("a CPU came on line %u times, and each time ran briefly unrecorded",
		       session->cpu_returns);
	write_notices(&session->writer);
}

static int finish(struct session *session)
{
	struct recorder *recorder = &session->recorder;
	bool command_ended = workload_has_ended(&session->workload) && !interrupted;
	int error;

	session->end = least(session->end, rings_now(&session->rings));
	taps_disable(&session->taps);
	drain(session);
	rings_shake(&session->rings);
	drain(session);
	visit_threads(recorder, thread_ends);
	clear_progress();
	tell_of_gaps(session);
	workload_stop(&session->workload);

	error = output_close(&session->output,
			     perfdata_commit(&session->writer, recorder->time, true));
	show_summary(recorder, session->output.name);
	if (error)
		errx(1, "cannot write %s: %s. What was written before that can be read",
		     session->output.name, strerror(error));
	return command_ended ? session->workload.status : 0;
}

int cmd_record(int argc, char **argv)
{
	static struct session session;

	parse_record_options(&session.options, argc, argv);
	start(&session, argv);
	run(&session);
	return finish(&session);
}
