// SPDX-License-Identifier: GPL-2.0
/* The source that takes its records from perf events: plan -> watches -> rings -> records. */
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/perf/probes.h"
#include "capture/perf/sample.h"
#include "capture/perf/watches.h"
#include "capture/scheduler.h"
#include "lib/heap/names.h"

#define DEFAULT_STACK_SIZE (16 << 10)
#define SAMPLES_IN_RING 256
#define MIN_SAMPLES_IN_RING 32

#define LONGEST_SLEEP (250 * NSEC_PER_MSEC)
#define CPUS_INTERVAL (250 * NSEC_PER_MSEC)
/* A starting program maps file after file. They are read in batches this far apart. */
#define TASKS_INTERVAL (5 * NSEC_PER_MSEC)

/* In a tracepoint's common_flags: TRACE_FLAG_HARDIRQ and TRACE_FLAG_SOFTIRQ. */
#define IN_INTERRUPT 0x18

#define MODULE_MISSED "/sys/module/armstack/parameters/missed"

struct perf {
	struct source source;
	struct plan plan;
	struct rings rings;
	struct watches watches;
	pid_t self;
	bool has_slept, tasks_changed;
	uint64_t patience; /* how long the rings can be left unread */
	uint64_t next_cpus_check;
	struct record untold; /* a loss that no ring holds, or RECORD_NONE */
	uint64_t missed_before, throttled;
	unsigned int cpu_returns;
};

static void open_rings(struct perf *perf, const struct source_request *request)
{
	uint32_t stack_size = request->stack_size ?: DEFAULT_STACK_SIZE, ring_size = 1 << 20;

	while (ring_size < stack_size * SAMPLES_IN_RING)
		ring_size *= 2;
	rings_open(&perf->rings, request->buffer_size ?: ring_size, request->buffer_size);

	ring_size = perf->rings.sample_ring_size;
	if (!request->stack_size && stack_size * MIN_SAMPLES_IN_RING > ring_size) {
		stack_size = ring_size / MIN_SAMPLES_IN_RING;
		notice("rings of %u KiB allow %u bytes of stack a sample: raise kernel.perf_event_mlock_kb or -m, or set -s",
		       ring_size >> 10, stack_size);
	}
	plan_stack_size(&perf->plan, stack_size);
}

static void load_kernel_symbols(struct kallsyms *kallsyms)
{
	kallsyms_load(kallsyms);
	if (!kallsyms->count)
		notice("kernel frames have no names, and wait reasons come from system calls: %s",
		       kallsyms->hidden ? "sysctl kernel.kptr_restrict=0" :
					  "build the kernel with CONFIG_KALLSYMS");
}

static void open_watches(struct perf *perf, const struct source_request *request)
{
	struct rlimit files;
	int error;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);

	watches_init(&perf->watches, &perf->plan, &perf->rings);
	watches_open_cpus(&perf->watches);
	attach_to_processes(&perf->watches);
	error = request->command ? watches_open_thread(&perf->watches, request->command, true) : 0;
	if (error)
		errx(1, "cannot open the events: %s", strerror(error));
}

static struct source *perf_open(const struct source_request *request)
{
	struct perf *perf = xcalloc(1, sizeof(*perf));

	make_plan(&perf->plan, request, &perf->source);
	open_rings(perf, request);
	if (!feature_fix(FEATURE_KERNEL_SAMPLES))
		load_kernel_symbols(&perf->source.kallsyms);
	open_watches(perf, request);
	if (perf->plan.wakeups_may_be_queued && perf->rings.nr_cpus > 1)
		keep_wakeups_with_waker();
	perf->missed_before = read_number(MODULE_MISSED);
	perf->self = getpid();
	perf->patience = TASKS_INTERVAL;
	return &perf->source;
}

static void perf_start(struct source *source)
{
	struct perf *perf = (struct perf *)source;

	watches_enable(&perf->watches, perf->plan.request->command);
	perf->next_cpus_check = perf->rings.until + CPUS_INTERVAL;
}

static void follow_cpus(struct perf *perf)
{
	unsigned int returned = watches_follow_cpus(&perf->watches);

	perf->next_cpus_check = perf->rings.until + CPUS_INTERVAL;
	if (returned && perf->plan.request->all) {
		perf->cpu_returns += returned;
		perf->untold.type = RECORD_GAP;
	}
}

static void perf_wait(struct source *source, uint64_t timeout, const sigset_t *signals)
{
	struct perf *perf = (struct perf *)source;
	struct wakeup wakeup;

	if (perf->rings.until >= perf->next_cpus_check)
		follow_cpus(perf);
	timeout = min_u64(timeout, perf->patience);
	if (perf->tasks_changed)
		timeout = min_u64(timeout, TASKS_INTERVAL);
	wakeup = watches_wait(&perf->watches, timeout, !perf->tasks_changed, signals);
	perf->has_slept = true;
	perf->tasks_changed = wakeup.tasks;
	if (wakeup.cpus)
		follow_cpus(perf);
}

/*
 * A ring wakes its reader when half full, but many kernels put that off until the next tick.
 * So also wake when, at the pace just seen, five eighths of the ring will have filled.
 */
static uint64_t perf_collect(struct source *source)
{
	struct perf *perf = (struct perf *)source;
	uint64_t before = perf->rings.until, room = perf->rings.sample_ring_size / 8 * 5;
	uint32_t filled = rings_collect(&perf->rings);
	uint64_t elapsed = min_u64(perf->rings.until - before, LONGEST_SLEEP);

	if (perf->has_slept)
		perf->patience = min_u64(elapsed * room / (filled + 1), LONGEST_SLEEP);
	return perf->rings.until;
}

static void read_wakeup(const struct perf *perf, struct record *record)
{
	const struct sample *sample = &record->sample;

	record->other.tid = trace_integer(&perf->plan.woken_field, sample->raw, sample->raw_size);
	record->in_interrupt =
		trace_integer(&perf->plan.flags_field, sample->raw, sample->raw_size) &
		IN_INTERRUPT;
	/* The recorder wakes others too, and is not itself being recorded. */
	if ((pid_t)record->stamp.pid == perf->self && record->watch == WATCH_ALL)
		record->type = RECORD_OUTSIDE_WAKEUP;
}

/* False if the kernel's record is of no use, or is of the recorder's own events. */
static bool translate(struct perf *perf, const struct perf_event_header *header,
		      struct record *record)
{
	const struct watch *watch;

	record->stamp = read_stamp(header);
	if (header->type == PERF_RECORD_LOST) { /* an id, and the count */
		record->type = perf->rings.current->kind == RING_TASKS ? RECORD_GAP : RECORD_LOST;
		record->lost = ((const record_u64 *)(header + 1))[1];
		return true;
	}
	watch = watch_with_id(&perf->watches, record->stamp.id);
	if (!watch)
		return false;
	perf->throttled += header->type == PERF_RECORD_THROTTLE;
	read_record(header, &watch->planned->attr, record);
	record->watch = watch->root;
	record->stamp.id = watch->planned->id;
	if (record->type == RECORD_SAMPLE)
		record->type = watch->planned->samples;
	if (record->type == RECORD_WAKEUP || record->type == RECORD_OUTSIDE_WAKEUP) {
		read_wakeup(perf, record);
		return true;
	}
	/* A thread in its very last steps has no id any more. */
	return record->type && (pid_t)record->stamp.pid != perf->self &&
	       (pid_t)record->stamp.tid >= 0;
}

static bool perf_next(struct source *source, struct record *record)
{
	struct perf *perf = (struct perf *)source;
	const struct perf_event_header *header;

	if (perf->untold.type) {
		*record = perf->untold;
		perf->untold.type = RECORD_NONE;
		return true;
	}
	while ((header = rings_next(&perf->rings)))
		if (translate(perf, header, record))
			return true;
	return false;
}

static void perf_stop(struct source *source)
{
	watches_disable(&((struct perf *)source)->watches);
}

static void perf_tell_losses(struct source *source)
{
	struct perf *perf = (struct perf *)source;
	uint64_t missed = read_number(MODULE_MISSED) - perf->missed_before;

	rings_shake(&perf->rings);
	if (perf->plan.uses_module && missed) {
		perf->untold = (struct record){ RECORD_LOST, .lost = missed };
		notice("armstack.ko missed %" PRIu64 " events, counted as lost", missed);
	}
	if (perf->throttled)
		notice("the kernel paused sampling %" PRIu64
		       " times: lower the rate, or raise kernel.perf_event_max_sample_rate",
		       perf->throttled);
	if (perf->cpu_returns)
		notice("a CPU came on line %u times, and each time ran briefly unrecorded",
		       perf->cpu_returns);
}

const struct source_ops perf_source = {
	.probe = probe_feature,
	.open = perf_open,
	.start = perf_start,
	.wait = perf_wait,
	.collect = perf_collect,
	.next = perf_next,
	.stop = perf_stop,
	.tell_losses = perf_tell_losses,
};
