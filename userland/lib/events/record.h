/* SPDX-License-Identifier: GPL-2.0 */
/* What a source tells of the system. Every source gives these same records, in time order. */
#ifndef EVENTS_RECORD_H
#define EVENTS_RECORD_H

#include "lib/procfs/procfs.h"
#include "lib/unwind/plain/java.h"

enum record_type {
	RECORD_NONE,
	/* These hold a sample. */
	RECORD_SAMPLE, /* of the recording's event that the stamp's id names */
	RECORD_WAIT_STACK, /* the thread is about to leave the CPU here */
	RECORD_WAITED, /* it is not running, and has been here since it last ran */
	RECORD_FOUND_WAITING, /* it was blocked here before the recording; the time is of the look */
	RECORD_WAKEUP, /* it woke the other thread */
	RECORD_OUTSIDE_WAKEUP, /* the same, with no user stack, from any thread on the machine */
	/* These do not. */
	RECORD_FOUND_RUNNABLE, /* it was on a CPU or waiting for one, before the recording */
	RECORD_BLOCKED, /* it left the CPU to wait */
	RECORD_PREEMPTED, /* it left the CPU, and is still runnable */
	RECORD_SWITCHED_IN,
	RECORD_FORK, /* it started the other thread */
	RECORD_EXIT,
	RECORD_NAME, /* it named the other thread, which may be itself */
	RECORD_EXEC, /* the same, by exec */
	RECORD_MAPPING,
	RECORD_LOST, /* samples or switches were dropped */
	RECORD_GAP, /* forks and mappings may have been missed too */
};

/* What a source that walks user stacks itself has made of one. */
struct source_walk {
	const struct unwind_frame *frames;
	uint32_t nr_frames;
	enum unwind_verdict verdict;
	bool skipped; /* since the wait is shorter than the least that was asked for */
	enum unwind_java java;
	const struct unwind_java_frame *java_frames;
	uint32_t nr_java_frames;
	/* Of a miss. */
	const struct unwind_outcome *outcome;
	uint32_t epoch;
	const struct unwind_range *stacks;
	uint32_t nr_stacks;
};

struct sample {
	uint64_t ip;
	uint64_t address;
	uint64_t period;
	const record_u64 *callchain; /* the kernel's own walk, in the notation of a recording */
	uint32_t nr;
	const void *raw;
	uint32_t raw_size;
	struct unwind_regs regs; /* none is known in a kernel thread */
	struct unwind_range stack;
	const struct source_walk *walk; /* in place of that copy, or NULL */
};

static inline bool walk_was_skipped(const struct sample *sample)
{
	return sample->walk && sample->walk->skipped;
}

#define WATCH_ALL (-1)

struct record {
	enum record_type type;
	struct perfdata_stamp stamp; /* the thread that was running */
	/*
	 * A source watches the whole system, or a thread and all that it starts: this is WATCH_ALL
	 * or that thread's id. Where two watches overlap, each gives its own copy of a record.
	 */
	pid_t watch;
	struct thread_id other; /* of a woken thread, only the tid */
	bool in_interrupt; /* a wake-up: the thread that was running had no part in it */
	bool runnable; /* RECORD_WAITED: it is known to be waiting only for a CPU */
	bool resumed; /* RECORD_WAITED: it stands for the RECORD_SWITCHED_IN too */
	uint8_t priority; /* RECORD_WAITED and wake-ups: PERFDATA_PRIORITY(), or 0 */
	struct waited_file file; /* RECORD_BLOCKED, if the source knows it */
	uint64_t inode; /* of a mapping, or 0 if it is not known */
	union {
		struct sample sample;
		struct perfdata_mapping mapping;
		const char *name;
		uint64_t lost;
	};
};

/* The frames of one PERF_CONTEXT_ in the callchain. */
static inline uint32_t sample_frames(const struct sample *sample, uint64_t context,
				     const record_u64 **frames)
{
	uint32_t first = 0, end;

	while (first < sample->nr && sample->callchain[first++] != context)
		;
	for (end = first; end < sample->nr; end++)
		if (sample->callchain[end] >= (uint64_t)PERF_CONTEXT_MAX)
			break;
	*frames = sample->callchain + first;
	return end - first;
}

#endif
