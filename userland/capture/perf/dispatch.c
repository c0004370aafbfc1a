// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/dispatch.h"
#include "timeline/tasks.h"
#include "timeline/waits.h"

/* The records, as perf_event_open(2) lays them out. */
struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char comm[];
};

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	record_u64 start, size, offset;
	char path[];
};

struct mmap2_fields {
	uint32_t major, minor;
	record_u64 inode, generation;
	uint32_t prot, flags;
	char path[];
};

struct lost_record {
	struct perf_event_header header;
	record_u64 id, count;
};

/* 3.12 to 3.15 lay the record out without prot and flags. */
static const char *mmap2_path(const struct mmap2_fields *fields)
{
	return fields->prot < 8 ? fields->path : (const char *)&fields->prot;
}

static void on_mmap(struct recorder *recorder, struct thread *thread,
		    const struct mmap_record *record, bool executable)
{
	const struct mmap2_fields *more = (const void *)record->path;
	bool has_more = record->header.type == PERF_RECORD_MMAP2;
	struct perfdata_mapping mapping = {
		.start = record->start,
		.size = record->size,
		.offset = record->offset,
		.executable = executable,
		.path = has_more ? mmap2_path(more) : record->path,
	};

	task_mapped(recorder, thread, &mapping, has_more ? more->inode : 0);
}

static void write_plain_sample(struct recorder *recorder, struct thread *thread,
			       const struct sample *sample, unsigned int index)
{
	const struct perfdata_event *event = &recorder->plan->events[index];
	struct stack stack = make_stack(recorder, thread, sample);
	struct perfdata_sample out = {
		.stamp = stamp_of(recorder, thread),
		.extra_fields = event->extra_fields,
		.period = event->freq ? sample->period : event->period,
		.address = sample->address,
		.callchain = stack.callchain,
		.nr = stack.nr,
		.raw = sample->raw,
		.raw_size = sample->raw_size,
		.trailer.stop = stack.stop,
	};

	out.stamp.id = index + 1;
	write_sample(recorder, &out);
}

static void on_sample(struct recorder *recorder, struct thread *thread, const struct sample *sample,
		      const struct source *source)
{
	thread_seen_running(thread);
	if (source->role == ROLE_SAMPLES)
		write_plain_sample(recorder, thread, sample, source->event);
	else if (thread->state != THREAD_GONE)
		wait_sampled(recorder, thread, sample, sampled_syscall(thread, sample));
}

static void on_record(struct recorder *recorder, struct thread *thread,
		      const struct perf_event_header *record)
{
	const struct task_record *task = (const void *)record;
	const struct comm_record *comm = (const void *)record;

	switch (record->type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
			thread_switched_out(recorder, thread,
					    record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
		else
			thread_switched_in(recorder, thread);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		on_mmap(recorder, thread, (const void *)record, true);
		break;
	case PERF_RECORD_COMM: /* one thread can name another */
		task_named(recorder, meet_thread(recorder, comm->pid, comm->tid), comm->comm,
			   record->misc & PERF_RECORD_MISC_COMM_EXEC);
		break;
	case PERF_RECORD_FORK:
		task_forked(recorder, thread, task->pid, task->tid);
		break;
	case PERF_RECORD_EXIT:
		task_exited(recorder, thread);
		break;
	case PERF_RECORD_THROTTLE:
		recorder->throttled++;
		break;
	}
}

/* The thread that was running, or NULL if its record is the recorder's own or a second copy. */
static struct thread *thread_of(struct recorder *recorder, const struct perfdata_stamp *stamp,
				pid_t root)
{
	struct thread *thread;

	/* A thread in its very last steps has no id any more. */
	if ((pid_t)stamp->pid == recorder->self || (pid_t)stamp->tid < 0)
		return NULL;
	thread = meet_thread(recorder, stamp->pid, stamp->tid);
	thread->root = thread->root ?: root;
	thread->cpu = stamp->cpu;
	return thread->root == root || thread->state == THREAD_GONE ? thread : NULL;
}

void dispatch(struct recorder *recorder, const struct perf_event_header *record,
	      const struct perfdata_stamp *stamp, const struct origin *origin)
{
	const struct source *source = origin->source;
	struct thread *thread;
	struct sample sample;

	if (record->type == PERF_RECORD_LOST) {
		write_lost(recorder, ((const struct lost_record *)record)->count);
		recorder->gaps += origin->ring == RING_TASKS;
		return;
	}
	if (!source)
		return;

	if (source->attr.mmap_data) {
		/* It also gets a second copy of each fork and exit. */
		thread = record->type == PERF_RECORD_MMAP ?
				 thread_of(recorder, stamp, origin->root) :
				 NULL;
		if (thread)
			on_mmap(recorder, thread, (const void *)record, false);
	} else if (record->type != PERF_RECORD_SAMPLE) {
		thread = thread_of(recorder, stamp, origin->root);
		if (thread)
			on_record(recorder, thread, record);
	} else if (!read_sample(record, source->attr.sample_type, &sample)) {
		write_lost(recorder, 1);
	} else if (source->role == ROLE_WAKERS || source->role == ROLE_OUTSIDE_WAKERS) {
		wakeup_sampled(recorder, stamp, &sample, source);
	} else {
		thread = thread_of(recorder, stamp, origin->root);
		if (thread)
			on_sample(recorder, thread, &sample, source);
	}
}
