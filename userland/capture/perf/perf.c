// SPDX-License-Identifier: GPL-2.0
/* The source that takes its records from perf events: plan -> watches -> rings -> records. */
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/attach.h"
#include "capture/buffers.h"
#include "capture/kernel_symbols.h"
#include "capture/perf/chain.h"
#include "capture/perf/probes.h"
#include "capture/perf/sample.h"
#include "capture/perf/watches.h"
#include "capture/scheduler.h"
#include "capture/thinning.h"
#include "capture/ties.h"
#include "lib/heap/names.h"

#define SAMPLES_IN_RING 256
#define MIN_SAMPLES_IN_RING 32

#define CPUS_INTERVAL (250 * NSEC_PER_MSEC)

/* In a tracepoint's common_flags: TRACE_FLAG_HARDIRQ and TRACE_FLAG_SOFTIRQ. */
#define IN_INTERRUPT 0x18

struct place {
	struct cpu_ring *ring;
	uint32_t position;
};

struct perf {
	struct source source;
	struct plan plan;
	struct rings rings;
	struct watches watches;
	struct cpu_ring *in_hand; /* that holds the record last given, or NULL */
	struct ties *ties;
	struct place *tied; /* the records that tie with that one, if any do */
	size_t nr_tied;
	pid_t self;
	bool has_slept, tasks_changed, stopped;
	uint64_t patience; /* how long the rings can be left unread */
	uint64_t next_cpus_check;
	struct record untold; /* a loss that no ring holds, or RECORD_NONE */
	struct thinning thinning;
	uint64_t kept, lost; /* samples */
	uint64_t dropped; /* by thinning, and not yet told of */
	bool share_is_due;
	uint64_t missed_before, throttled;
	struct cpu_changes cpus;
};

static void open_rings(struct perf *perf, const struct source_request *request)
{
	uint32_t stack_size = request->stack_size ?: DEFAULT_STACK_SIZE, ring_size = 1 << 20;

	if (!perf->plan.has_dumps)
		stack_size = 0;
	while (ring_size < stack_size * SAMPLES_IN_RING)
		ring_size *= 2;
	rings_open(&perf->rings, request->buffer_size ?: ring_size, request->buffer_size,
		   &request->memory);

	ring_size = perf->rings.sample_ring_size;
	if (!request->stack_size && stack_size * MIN_SAMPLES_IN_RING > ring_size) {
		stack_size = ring_size / MIN_SAMPLES_IN_RING;
		notice("rings of %u KiB allow %u bytes of stack a sample: %s, or set -s",
		       ring_size >> 10, stack_size,
		       perf->rings.short_of_memory ? "free some memory" :
						     "raise kernel.perf_event_mlock_kb or -m");
	}
	plan_stack_size(&perf->plan, stack_size);
}

static int watch_thread(struct source *source, struct thread_id id)
{
	return watches_open_thread(&((struct perf *)source)->watches, id.tid, false);
}

static void open_watches(struct perf *perf, const struct source_request *request)
{
	struct rlimit files;
	int error;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);

	watches_init(&perf->watches, &perf->plan, &perf->rings);
	attach_to_processes(&perf->source, request, watch_thread);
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
		kernel_symbols_for_recording(&perf->source.kallsyms);
	open_watches(perf, request);
	if (perf->plan.wakeups_may_be_queued && perf->rings.nr_cpus > 1)
		keep_wakeups_with_waker();
	perf->missed_before = missed_faults();
	perf->ties = ties_new();
	perf->self = getpid();
	perf->patience = TASKS_INTERVAL;
	return &perf->source;
}

static void perf_start(struct source *source)
{
	struct perf *perf = (struct perf *)source;

	watches_start(&perf->watches, perf->plan.request->command);
	perf->next_cpus_check = perf->rings.until + CPUS_INTERVAL;
}

static int perf_watch(struct source *source, struct thread_id id)
{
	return watches_add_thread(&((struct perf *)source)->watches, id.tid);
}

static void perf_unwatch(struct source *source, pid_t tid)
{
	watches_close_thread(&((struct perf *)source)->watches, tid);
}

static void follow_cpus(struct perf *perf)
{
	struct cpu_changes changes = watches_follow_cpus(&perf->watches);

	perf->next_cpus_check = perf->rings.until + CPUS_INTERVAL;
	perf->cpus.left += changes.left;
	perf->cpus.returned += changes.returned;
	perf->cpus.announced += changes.announced;
	if ((changes.left || changes.returned || changes.announced) && perf->plan.request->all)
		perf->untold.type = RECORD_GAP;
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
	uint32_t filled = rings_collect(&perf->rings, perf->stopped);
	/* With no time gone by on a coarse clock, the recorder would not sleep at all. */
	uint64_t elapsed =
		min_u64(perf->rings.until - before ?: perf->rings.clock_step, LONGEST_SLEEP);

	if (perf->has_slept)
		perf->patience = min_u64(elapsed * room / (filled + 1), LONGEST_SLEEP);
	return perf->rings.until;
}

static void read_wakeup(const struct perf *perf, struct record *record)
{
	const struct sample *sample = &record->sample;

	record->other.tid = trace_integer(&perf->plan.woken_field, sample->raw, sample->raw_size);
	record->priority = 0;
	record->in_interrupt =
		trace_integer(&perf->plan.flags_field, sample->raw, sample->raw_size) &
		IN_INTERRUPT;
	/* The recorder wakes others too, and is not itself being recorded. */
	if ((pid_t)record->stamp.pid == perf->self && record->watch == WATCH_ALL)
		record->type = RECORD_OUTSIDE_WAKEUP;
}

/* False if the kernel's record is of no use, or is of the recorder's own events. */
static bool translate(const struct perf *perf, const struct perf_event_header *header,
		      enum ring_kind ring, struct record *record)
{
	const struct watch *watch;

	record->stamp = read_stamp(header);
	if (header->type == PERF_RECORD_LOST) { /* an id, and the count */
		record->type = ring == RING_TASKS ? RECORD_GAP : RECORD_LOST;
		record->lost = ((const record_u64 *)(header + 1))[1];
		return true;
	}
	watch = watch_with_id(&perf->watches, record->stamp.id);
	if (!watch)
		return false;
	read_record(header, &watch->planned->attr, record);
	record->watch = watch->root;
	record->file.object.type = PERFDATA_OBJECT_NONE;
	record->stamp.id = watch->planned->id;
	if (record->type == RECORD_SAMPLE && !perf->plan.has_dumps)
		complete_chain(&record->sample, header, &watch->planned->attr,
			       perf->plan.chain_has_pc);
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

/* Lists every record that has this time. They stay in their rings until all have been given. */
static void begin_tie(struct perf *perf, uint64_t time)
{
	const struct rings *rings = &perf->rings;
	struct record record;
	uint64_t next;

	for (int i = 0; i < rings->nr_cpus * NR_RING_KINDS; i++) {
		struct cpu_ring *ring = &rings->all[i];

		for (struct ring ahead = ring->ring; ring_next_time(&ahead, &next) && next == time;
		     ahead.tail += ring_next_size(&ahead)) {
			if (!translate(perf, ring_next(&ahead), ring->kind, &record))
				record.type = RECORD_NONE;
			ties_add(perf->ties, &record, i);
			*APPEND(perf->tied, perf->nr_tied) = (struct place){ ring, ahead.tail };
		}
	}
}

/* Sets the ring in hand. Returns NULL if no more records can be taken yet. */
static const struct perf_event_header *next_in_order(struct perf *perf)
{
	int index = perf->nr_tied ? ties_next(perf->ties) : -1;
	struct ring ahead;
	bool tied = false;

	if (index < 0) {
		for (size_t i = 0; i < perf->nr_tied; i++)
			rings_release(perf->tied[i].ring);
		if (!perf->nr_tied && perf->in_hand)
			rings_release(perf->in_hand);
		perf->nr_tied = 0;
		perf->in_hand = rings_earliest(&perf->rings, &tied);
		if (!perf->in_hand || !tied)
			return perf->in_hand ? ring_next(&perf->in_hand->ring) : NULL;
		begin_tie(perf, perf->in_hand->next_time);
		index = ties_next(perf->ties);
	}
	perf->in_hand = perf->tied[index].ring;
	ahead = perf->in_hand->ring;
	ahead.tail = perf->tied[index].position;
	return ring_next(&ahead);
}

/* Counts a record from a ring of samples, and says whether to hand it on. */
static bool admit(struct perf *perf, struct record *record)
{
	const struct ring *ring = &perf->in_hand->ring;

	if (record->type == RECORD_LOST) {
		perf->lost += record->lost;
		thinning_begin(&perf->thinning, record->stamp.time);
		return true;
	}
	if (thinning_applies(&perf->thinning, record) && !perf->stopped &&
	    !thinning_keeps(&perf->thinning, record, ring_head(ring) - ring->tail, ring->size)) {
		perf->dropped++;
		return false;
	}
	perf->kept++;
	return true;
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
	while ((header = next_in_order(perf))) {
		perf->throttled += header->type == PERF_RECORD_THROTTLE;
		if (!translate(perf, header, perf->in_hand->kind, record))
			continue;
		if (!perf->nr_tied)
			ties_note(perf->ties, record);
		if (perf->in_hand->kind != RING_SAMPLES || admit(perf, record))
			return true;
	}
	if (perf->dropped) {
		*record = (struct record){ RECORD_LOST, .lost = perf->dropped };
		perf->lost += perf->dropped;
		perf->dropped = 0;
		return true;
	}
	if (perf->share_is_due)
		tell_share_kept(perf->kept, perf->lost);
	perf->share_is_due = false;
	return false;
}

static void perf_stop(struct source *source)
{
	struct perf *perf = (struct perf *)source;

	follow_cpus(perf);
	watches_disable(&perf->watches);
	perf->stopped = true;
}

static void perf_tell_losses(struct source *source)
{
	struct perf *perf = (struct perf *)source;
	uint64_t missed = perf->plan.uses_module ? tell_missed_faults(perf->missed_before) : 0;
	const char *without = perf->plan.request->all ? "unrecorded" : "with no record of wakers";
	unsigned int returns = max_u64(perf->cpus.returned, perf->cpus.announced);

	rings_shake(&perf->rings);
	perf->share_is_due = true;
	if (missed)
		perf->untold = (struct record){ RECORD_LOST, .lost = missed };
	if (perf->throttled)
		notice("the kernel paused sampling %" PRIu64
		       " times: lower the rate, or raise kernel.perf_event_max_sample_rate",
		       perf->throttled);
	if (returns)
		notice("a CPU came on line %s%u times, and each time ran briefly %s",
		       returns > perf->cpus.announced ? "about " : "", returns, without);
	else if (perf->cpus.left)
		notice("a CPU went off line, and ran briefly %s", without);
}

const struct source_ops perf_source = {
	.name = "perf",
	.obstacle = plan_obstacle,
	.probe = probe_feature,
	.open = perf_open,
	.start = perf_start,
	.watch = perf_watch,
	.unwatch = perf_unwatch,
	.wait = perf_wait,
	.collect = perf_collect,
	.next = perf_next,
	.stop = perf_stop,
	.tell_losses = perf_tell_losses,
};
