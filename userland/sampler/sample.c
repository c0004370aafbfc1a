// SPDX-License-Identifier: MIT
#include <sys/prctl.h>

#include "lib/sys/sys.h"
#include "sampler/recording.h"
#include "sampler/sample.h"

#define CPSR_THUMB 0x20

/* One emptying of a ring. */
struct batch {
	struct thread *thread;
	const ucontext_t *context; /* NULL outside the handler */
	struct walker *walker; /* claimed for the first sample */
	struct perfdata_writer writer;
	struct perfdata_stamp stamp;
	uint32_t nr; /* the length of the context's callchain, while the walker holds it */
	uint8_t stop;
	uint32_t samples, incomplete, lost;
};

/*
 * The last files that any walker announced. A library can be replaced and come back at the same
 * address while one walker sees neither change; the file's reader has to be told of both.
 */
static struct placement news[64];
static uint32_t nr_news;

static bool was_overwritten(const struct layout_entry *entry, uint32_t end)
{
	const struct placement *own = &entry->placement;

	if (end - entry->news_read > ARRAY_SIZE(news))
		return true;
	for (uint32_t i = entry->news_read; i != end; i++) {
		const struct placement *other = &news[i % ARRAY_SIZE(news)];

		if (other->start < own->end && own->start < other->end &&
		    (other->file != own->file || other->start != own->start))
			return true;
	}
	return false;
}

static void write_placement(struct batch *batch, struct layout_entry *entry)
{
	const struct placement *placement = &entry->placement;
	bool can_unload = placement->file->nr_marks || placement->file == &generated_file;
	uint32_t end = load_acquire(&nr_news);

	if (entry->recording != recording.id || (can_unload && was_overwritten(entry, end))) {
		struct perfdata_record record = {
			PERF_RECORD_MMAP2,
			.stamp = batch->stamp,
			.mapping = { placement->start, placement->end - placement->start,
				     placement->offset, true, placement->file->path,
				     placement->file->image->id },
		};

		perfdata_write(&batch->writer, &record);
		if (can_unload)
			news[fetch_add(&nr_news, 1) % ARRAY_SIZE(news)] = *placement;
	}
	entry->recording = recording.id;
	entry->news_read = end;
}

static uint32_t build_callchain(struct batch *batch, uint32_t nr_frames,
				const struct label_stack *labels, struct java_merge *java)
{
	struct walker *walker = batch->walker;

	for (uint32_t i = 0; i < walker->layout.nr_visited; i++)
		write_placement(batch, walker->layout.visited[i]);
	return labels_merge(labels, java, walker, nr_frames, &batch->writer);
}

static void walk_context(struct batch *batch)
{
	struct java_stack *java = &batch->walker->java;
	struct unwind_result result;
	struct unwind_regs regs;

	regs_from_context(&regs, batch->context);
	result = walker_walk(batch->walker, &regs,
			     batch->thread->stack.top ? &batch->thread->stack : NULL,
			     recording.max_depth, batch->thread->tid);
	java_write_names(java, &batch->writer);
	batch->nr =
		build_callchain(batch, result.nr_frames, &batch->thread->labels,
				&(struct java_merge){ java->frames, java->frames + java->nr_frames,
						      result.stop == UNWIND_WHOLE });
	batch->stop = result.stop;
}

/* The kernel leaves the PC after the SVC, or on it to restart the call. */
static bool is_in_system_call(const mcontext_t *machine)
{
	uint32_t size = machine->arm_cpsr & CPSR_THUMB ? 2 : 4;

	for (uint32_t at = machine->arm_pc - size; at != machine->arm_pc + size; at += size) {
		uint32_t word = 0;

		if (word_is_readable(at))
			memcpy(&word, pointer_to(at), size);
		if (word == (size == 2 ? 0xdf00 : 0xef000000))
			return true;
	}
	return false;
}

/* A signal that was blocked, or that the kernel held until its tick, finds the thread elsewhere. */
static bool happened_here(const struct batch *batch, const struct overflow *overflow)
{
	const mcontext_t *machine;

	if (!batch->context)
		return false;
	if (batch->thread->source.has_timer)
		return true;
	machine = &batch->context->uc_mcontext;
	/* A tick is as fair a moment for a clock as any, unless the thread has gone to sleep. */
	if (!recording.prompt)
		return !recording.spec.is_fault && !is_in_system_call(machine);
	if (!overflow->in_kernel)
		return overflow->ip == machine->arm_pc;
	return machine->arm_r7 != SYS_rt_sigprocmask || !is_in_system_call(machine);
}

/*
 * After a fork(), the signal frame and the handler's first steps copy pages of ours. The handler's
 * first return brings in the page of the kernel's trampoline.
 */
static bool is_own_fault(const struct thread *thread, const struct overflow *overflow)
{
	uint32_t address = overflow->address, offset = recording.spec.address_offset;

	if (offset && offset + sizeof(address) <= overflow->raw_size)
		memcpy(&address, overflow->raw + offset, sizeof(address));
	return recording.spec.is_fault &&
	       (thread_owns(thread, address) ||
		(thread->handler_return && overflow->ip == thread->handler_return));
}

/*
 * An event in the handler's first instructions follows the one that it was called for. One in its
 * last brings it straight back, to a thread that has not moved.
 */
static bool is_own_edge(const struct batch *batch, const struct overflow *overflow)
{
	const struct thread *thread = batch->thread;
	const mcontext_t *machine;

	if (!batch->context || !recording.prompt || overflow->in_kernel)
		return false;
	machine = &batch->context->uc_mcontext;
	if (overflow->ip == machine->arm_pc)
		return false;
	return batch->nr || (machine->arm_pc == thread->last_pc &&
			     machine->arm_sp == thread->last_sp && !is_in_system_call(machine));
}

static void write_new_name(struct batch *batch)
{
	char comm[sizeof(batch->thread->comm)] = "";

	sys_call(SYS_prctl, PR_GET_NAME, comm);
	if (!strcmp(comm, batch->thread->comm))
		return;
	memcpy(batch->thread->comm, comm, sizeof(comm));
	perfdata_write(
		&batch->writer,
		&(struct perfdata_record){ PERF_RECORD_COMM, .stamp = batch->stamp, .text = comm });
}

static bool open_batch(struct batch *batch)
{
	batch->walker = walker_claim();
	if (!batch->walker)
		return false;
	recording_writer(&batch->writer, batch->walker->output, sizeof(batch->walker->output));
	batch->stamp = recording_stamp(batch->thread->tid);
	if (batch->context)
		write_new_name(batch);
	return true;
}

static void write_sample(struct batch *batch, const struct overflow *overflow)
{
	struct perfdata_record record = {
		PERF_RECORD_SAMPLE,
		.stamp = batch->stamp,
		.callchain = batch->walker->callchain,
		.sample = { recording.spec.request.event.extra_fields, overflow->period,
			    overflow->address, overflow->raw, overflow->raw_size,
			    .trailer.stop = PERFDATA_STOP_NO_REGISTERS },
	};

	if (overflow->regs.known) {
		struct unwind_result result = walker_walk_copy(
			batch->walker, &overflow->regs, &overflow->stack, recording.max_depth);

		record.nr = build_callchain(batch, result.nr_frames, NULL, NULL);
		record.sample.trailer.stop = result.stop;
		batch->nr = 0;
	} else if (happened_here(batch, overflow)) {
		if (!batch->nr)
			walk_context(batch);
		record.nr = batch->nr;
		record.sample.trailer.stop = batch->stop;
	} else if (!overflow->in_kernel) {
		walker_place(batch->walker, overflow->ip);
		record.nr = build_callchain(batch, 1, NULL, NULL);
		batch->nr = 0;
	}
	record.stamp.cpu = overflow->cpu;
	perfdata_write(&batch->writer, &record);
	batch->samples++;
	batch->incomplete += record.sample.trailer.stop != UNWIND_WHOLE;
}

void sample_lost(const struct thread *thread, uint64_t count)
{
	if (!count)
		return;
	RECORDING_WRITE(PERF_RECORD_LOST, .stamp = recording_stamp(thread->tid), .lost = count);
	fetch_add(&recording.lost, count);
}

static void close_batch(struct batch *batch)
{
	recording_flush(&batch->writer);
	walker_release(batch->walker);
	if (batch->writer.error) {
		batch->lost += batch->samples;
		return;
	}
	fetch_add(&recording.samples, batch->samples);
	fetch_add(&recording.incomplete, batch->incomplete);
}

void sample_thread(struct thread *thread, uint32_t head, const ucontext_t *context)
{
	struct batch batch = { .thread = thread, .context = context };
	struct overflow overflow;

	self_note_overrun(&thread->source.event, head);
	while (self_next(&thread->source.event, head, &overflow)) {
		if (overflow.lost)
			batch.lost += overflow.lost;
		else if (is_own_fault(thread, &overflow) || is_own_edge(&batch, &overflow))
			continue;
		else if (batch.walker || open_batch(&batch))
			write_sample(&batch, &overflow);
		else
			batch.lost++;
	}
	if (batch.walker)
		close_batch(&batch);
	sample_lost(thread, batch.lost);
	if (context) {
		thread->last_pc = context->uc_mcontext.arm_pc;
		thread->last_sp = context->uc_mcontext.arm_sp;
	}
}

void sample_here(struct thread *thread, const ucontext_t *context, uint64_t weight)
{
	struct batch batch = { .thread = thread, .context = context };
	struct overflow overflow = { .period = weight };

	sys_call(SYS_getcpu, &overflow.cpu, NULL, NULL);
	if (open_batch(&batch)) {
		write_sample(&batch, &overflow);
		close_batch(&batch);
	}
	sample_lost(thread, batch.walker ? batch.lost : 1);
}

void sample_discard(struct thread *thread)
{
	struct self_event *event = &thread->source.event;
	struct overflow overflow;

	while (self_next(event, self_position(event), &overflow))
		sample_lost(thread, overflow.lost);
}

void sample_remains(struct thread *thread)
{
	struct self_event *event = &thread->source.event;

	self_disable(event);
	sample_thread(thread, self_position(event), NULL);
	sample_lost(thread, self_untold_loss(event));
}
