/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The way of a record:
 *
 *   taps -> rings -> dispatch -> tasks, waits -> stacks -> the file
 *
 * Everything right of the rings works on this state, and on records in time order.
 */
#ifndef TIMELINE_RECORDER_H
#define TIMELINE_RECORDER_H

#include "lib/procfs/kallsyms.h"
#include "capture/images.h"
#include "capture/perf/plan.h"
#include "lib/procfs/process.h"
#include "timeline/maps.h"

struct process {
	pid_t pid;
	struct maps maps; /* executable ones; their objects are images, or NULL */
	struct unwind_space space;
	unsigned int gaps; /* the recorder's count when the mappings were last known complete */
	unsigned int nr_threads;
};

enum thread_state {
	THREAD_UNSEEN, /* it has not been switched since the recording began */
	THREAD_STARTING,
	THREAD_RUNNING,
	THREAD_WAITING,
	THREAD_GONE, /* kept a while, for the records of its last steps */
};

/* The wait that a thread is in, or is about to begin. */
struct wait {
	uint64_t *callchain;
	uint32_t nr;
	bool has_stack;
	bool has_waker;
	bool announced; /* as a PERFDATA_OPEN_WAIT */
	uint64_t woken; /* or 0 */
	uint64_t stack_read; /* when /proc gave the stack; 0 if a sample did */
	struct perfdata_trailer trailer;
};

struct thread {
	pid_t tid;
	struct process *process;
	/* Two taps can cover a thread that began while they were being opened. This one counts. */
	pid_t root;
	bool outsider; /* not being recorded, and known only for having woken one that is */
	bool renamed; /* as by exec, and its stack has not been seen since */
	enum thread_state state;
	uint64_t since;
	uint32_t cpu;
	struct wait wait;
	struct history *history;
};

struct event_totals {
	uint64_t samples;
	uint64_t whole;
};

struct recorder {
	const struct plan *plan;
	struct perfdata_writer *out;
	pid_t self;
	uint64_t start;
	uint64_t wall_start;
	/* The time of the record in hand. It never goes back, so the file is in order. */
	uint64_t time;

	splay_tree threads, processes;
	size_t nr_live_threads;
	bool met_all; /* the threads that were there at the start */
	uint32_t last_space_id;
	unsigned int gaps; /* times that task records were lost, or a CPU went unwatched */
	struct images images;
	struct kallsyms kallsyms;
	uint64_t kallsyms_checked;
	struct stacks *stacks;

	struct event_totals totals[MAX_EVENTS];
	uint64_t completed; /* stacks deeper than the dump that a history made whole */
	uint64_t lost;
	uint64_t throttled;
};

static inline struct perfdata_stamp stamp_of(const struct recorder *recorder,
					     const struct thread *thread)
{
	return (struct perfdata_stamp){ .pid = thread->process->pid,
					.tid = thread->tid,
					.time = recorder->time,
					.cpu = thread->cpu,
					.id = 1 };
}

/* Every sample is written through here, and every loss, so that the totals match the file. */
static inline void write_sample(struct recorder *recorder, const struct perfdata_sample *sample)
{
	struct event_totals *totals = &recorder->totals[sample->stamp.id - 1];

	totals->samples++;
	totals->whole += sample->trailer.stop == UNWIND_WHOLE;
	perfdata_write_sample(recorder->out, sample);
}

static inline void write_lost(struct recorder *recorder, uint64_t count)
{
	struct perfdata_stamp stamp = { .time = recorder->time, .id = 1 };

	recorder->lost += count;
	perfdata_write_lost(recorder->out, &stamp, count);
}

#endif
