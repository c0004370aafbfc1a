// SPDX-License-Identifier: GPL-2.0
#include "capture/images.h"
#include "capture/jit_files.h"
#include "capture/kernel_symbols.h"
#include "capture/snapshot.h"
#include "capture/undo.h"
#include "cmd/record/session.h"
#include "flight/window.h"
#include "timeline/selection.h"

/* The machine's functions take no context. */
static struct session *the_session;

static size_t read_memory(pid_t pid, uint32_t address, void *bytes, size_t size)
{
	if (!the_session->ops->read_memory)
		return proc_read_memory(pid, address, bytes, size);
	return the_session->ops->read_memory(the_session->source, pid, address, bytes, size);
}

static bool expect_java(pid_t pid)
{
	if (the_session->ops->expect_java)
		the_session->ops->expect_java(the_session->source, pid);
	return the_session->ops->expect_java;
}

static const struct machine this_machine = {
	proc_stat,	  proc_maps,   proc_open_file, image_for,	 kernel_symbols_update,
	proc_waited_file, read_memory, expect_java,    jit_files_expect,
};

static void write_record(void *context, const struct perfdata_record *record)
{
	struct session *session = context;
	struct flight *flight = &session->flight;

	if (session->targets.selection && !selection_keeps(session->targets.selection, record))
		return;
	if (flight->from) {
		window_write_record(&session->writer, record, flight->from);
		return;
	}
	summary_count(&session->summary, record);
	if (!flight->window) {
		perfdata_write(&session->writer, record);
		return;
	}
	window_add(flight->window, record);
	if (flight->triggers.rules.count)
		triggers_see(&flight->triggers, record);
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

void drain(struct session *session, uint64_t now)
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

void look_at_waits(struct session *session, bool long_only)
{
	pid_t tid = 0;

	while (session->ops->look &&
	       (tid = timeline_next_bare_wait(session->timeline, tid, long_only)))
		look_at(session, tid);
}

void open_timeline(struct session *session)
{
	struct source *source = session->source;

	the_session = session;
	session->keeper = (struct keeper){ write_record, session, .room = 0 };
	session->timeline = timeline_new(&(struct timeline_setup){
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

void meet_running_threads(struct session *session)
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
