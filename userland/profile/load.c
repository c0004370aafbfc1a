// SPDX-License-Identifier: GPL-2.0
/* Replays a recording's records into a profile. */
#include <inttypes.h>

#include "lib/unwind/unwind.h"
#include "profile/threads.h"
#include "symbols/kept.h"

static uint64_t since_start(const struct profile *profile, uint64_t time)
{
	return time - min_u64(time, profile->reader.start->time);
}

static uint64_t clip(const struct profile *profile, uint64_t time)
{
	return min_u64(max_u64(time, profile->from), profile->to);
}

static bool is_shown(const struct profile *profile, uint64_t start, uint64_t end)
{
	if (start == end)
		return start >= profile->from && start <= profile->to;
	return end > profile->from && start < profile->to;
}

static const char *stop_name(unsigned int why)
{
	if (why == PERFDATA_STOP_NO_DUMP)
		return "no-stack-dump";
	return why == PERFDATA_STOP_NO_REGISTERS ? "no-registers" : unwind_stop_name(why);
}

/* The entry for the last user frame of a cut stack; NULL if the stack is whole. */
static struct stop *find_stop(struct profile *profile, const struct process *process,
			      const struct perfdata_record *record)
{
	unsigned int why = record->sample.trailer.stop;
	const char *place = NULL;
	struct stop *stop;
	bool user = false;
	uint64_t last = UINT64_MAX;

	if (!why || why == PERFDATA_STOP_SHORT_WAIT)
		return NULL;
	for (uint32_t i = 0; i < record->nr; i++) {
		user = user || record->callchain[i] == (uint64_t)PERF_CONTEXT_USER;
		if (user && record->callchain[i] < PERFDATA_LABEL_BASE)
			last = record->callchain[i];
	}
	place = last == UINT64_MAX ? name_of("no user frame") :
				     space_describe_code(process, last, record->stamp.time);
	stop = table_get(&profile->stops, (uintptr_t)place, why, sizeof(*stop));
	stop->place = place;
	stop->reason = stop_name(why);
	return stop;
}

static void count_sample(struct event *event, struct stop *stop)
{
	event->nr_recorded++;
	if (stop) {
		event->nr_cut++;
		stop->count++;
	}
}

static void add_sample(const struct loader *loader, struct event *event, struct thread *thread,
		       struct sample *sample)
{
	sample->thread = thread;
	sample->comm = thread->name;
	if (loader->listener->sample)
		loader->listener->sample(loader->listener->context, event, sample);
	event->nr_samples++;
	thread->nr_samples++;
}

static bool add_interval(const struct loader *loader, struct thread *thread,
			 struct interval *interval)
{
	const struct profile *profile = loader->profile;

	thread->born = min_u64(thread->born, interval->start);
	thread->died = max_u64(thread->died, interval->end);
	if (!is_shown(profile, interval->start, interval->end))
		return false;
	interval->start = clip(profile, interval->start);
	interval->ready = clip(profile, interval->ready);
	interval->end = clip(profile, interval->end);
	thread->time_in[interval->state] += interval->ready - interval->start;
	thread->time_in[PERFDATA_WAIT_RUNNABLE] += interval->end - interval->ready;
	thread->was_busy |= !interval_is_idle(interval);
	interval->has_samples &= selects(&profile->filter, thread);
	if (loader->listener->interval)
		loader->listener->interval(loader->listener->context, thread, interval);
	thread->nr_intervals++;
	return true;
}

static void add_wait_part(const struct loader *loader, const struct wait *wait,
			  struct thread *thread, struct sample part)
{
	static const struct frame *reasons[NR_STATES];

	if (!part.weight)
		return;
	reasons[part.state] = reasons[part.state] ?: frame_tag(state_names[part.state]);
	part.is_idle = interval_is_idle(&wait->interval) && part.state != PERFDATA_WAIT_RUNNABLE;
	part.stack = stack_push(wait->interval.stack, reasons[part.state]);
	add_sample(loader, wait->event, thread, &part);
}

static bool is_trigger(const struct loader *loader, const struct thread *thread,
		       const struct interval *wait)
{
	uint64_t time = since_start(loader->profile, loader->trigger.time);

	return loader->trigger.tid && loader->trigger.tid == thread->tid && wait->start <= time &&
	       time <= wait->end;
}

static void keep_trigger(struct loader *loader, const struct thread *thread,
			 const struct interval *wait)
{
	struct trigger *trigger = &loader->profile->trigger;

	*trigger = (struct trigger){ thread, *wait, .threshold = loader->trigger.threshold };
	if (wait->waker) {
		trigger->waker = *wait->waker;
		trigger->wait.waker = &trigger->waker;
	}
	loader->trigger.tid = 0;
}

static void add_wait(struct loader *loader, struct live_thread *live, struct wait wait)
{
	struct interval *interval = &wait.interval;
	struct thread *thread = live->thread;

	if (live->has_waker && live->waker.time >= interval->start &&
	    interval->state != PERFDATA_WAIT_RUNNABLE)
		interval->waker = &live->waker;
	live->has_waker = false;
	live->open.event = NULL;
	interval->fired = is_trigger(loader, thread, interval);
	interval->has_samples = wait.event->selected;
	if (!add_interval(loader, thread, interval) || !thread->selected)
		return;
	if (interval->fired)
		keep_trigger(loader, thread, interval);
	if (!wait.event->selected)
		return;
	if (wait.is_short)
		wait.event->nr_short++;
	else
		count_sample(wait.event, wait.stop);
	add_wait_part(loader, &wait, thread,
		      (struct sample){ interval->start, interval->ready - interval->start,
				       .state = interval->state });
	add_wait_part(loader, &wait, thread,
		      (struct sample){ interval->ready, interval->end - interval->ready,
				       .state = PERFDATA_WAIT_RUNNABLE });
}

/* No sample came to replace the thread's open wait, so it lasted until end at least. */
static void close_wait(struct loader *loader, struct live_thread *live, uint64_t end)
{
	struct interval *interval;

	if (!live || !live->open.event)
		return;
	interval = &live->open.interval;
	end = max_u64(end, interval->end);
	if (interval->ready == interval->end && interval->state != PERFDATA_WAIT_RUNNABLE)
		interval->ready = end;
	interval->end = end;
	interval->flags |= PERFDATA_STILL_WAITING;
	add_wait(loader, live, live->open);
}

static void read_wait(struct loader *loader, struct live_thread *live,
		      const struct perfdata_record *record, uint64_t end)
{
	const struct perfdata_sample *sample = &record->sample;
	const struct perfdata_trailer *trailer = &sample->trailer;
	bool preempted = trailer->wait == PERFDATA_WAIT_RUNNABLE;
	struct wait wait = {
		.event = &loader->profile->events[record->stamp.id - 1],
		.stop = find_stop(loader->profile, live->task.process, record),
		.is_short = trailer->stop == PERFDATA_STOP_SHORT_WAIT,
		.interval = {
			.start = end - min_u64(end, sample->period),
			.ready = end - min_u64(end, preempted ? sample->period : trailer->runnable),
			.end = end,
			.stack = space_stack(live->task.process, record, trailer->stop),
			.state = trailer->wait,
			.flags = trailer->flags,
		},
	};

	read_awaited(loader, live, record, &wait.interval);
	if (record->type == PERFDATA_OPEN_WAIT)
		live->open = wait;
	else
		add_wait(loader, live, wait);
}

static const char *data_mapping(const struct event *event, const struct live_thread *live,
				const struct sample *sample, const struct perfdata_sample *recorded)
{
	if (event->kind == EVENT_COW && sample_integer(sample, event_field(event, "remote")))
		return name_of("[another process]");
	if ((event->kind == EVENT_COW || event->kind == EVENT_FAULTS) && event->nr_fields)
		return space_describe_data(live->task.process,
					   sample_integer(sample, event_field(event, "address")));
	if (recorded->extra_fields & PERF_SAMPLE_ADDR)
		return space_describe_data(live->task.process, recorded->address);
	return NULL;
}

/* The module's events are taken inside the module, whose frames say nothing of the fault. */
static struct stack *without_module(struct stack *stack)
{
	for (const struct stack *at = stack; at && at->frame->kind == FRAME_KERNEL; at = at->caller)
		if (starts_with(at->frame->name, "armstack_"))
			stack = at->caller;
	return stack;
}

static void read_sample(struct loader *loader, struct live_thread *live,
			const struct perfdata_record *record, uint64_t time)
{
	const struct perfdata_sample *recorded = &record->sample;
	struct event *event = &loader->profile->events[record->stamp.id - 1];
	struct thread *thread = live->thread;
	struct sample sample = { time, recorded->period, .raw = recorded->raw,
				 .raw_size = recorded->raw_size };

	if (!is_shown(loader->profile, time, time))
		return;
	/* The first span discards this estimate. */
	if (event->kind == EVENT_CLOCK && !thread->has_spans)
		thread->time_in[STATE_RUNNING] += recorded->period;
	if (!event->selected || !selects(&loader->profile->filter, thread))
		return;
	count_sample(event, find_stop(loader->profile, live->task.process, record));
	sample.stack = space_stack(live->task.process, record, recorded->trailer.stop);
	if (event->kind == EVENT_COW || event->kind == EVENT_FAULTS)
		sample.stack = without_module(sample.stack);
	sample.mapping = data_mapping(event, live, &sample, recorded);
	add_sample(loader, event, thread, &sample);
}

static void read_span(struct loader *loader, struct thread *thread,
		      const struct perfdata_span *span)
{
	bool starting = span->state == PERFDATA_STARTING;
	struct interval interval = {
		.start = since_start(loader->profile, span->start),
		.ready = since_start(loader->profile, starting ? span->start : span->end),
		.end = since_start(loader->profile, span->end),
		.state = starting ? PERFDATA_WAIT_RUNNABLE : STATE_RUNNING,
		.cpu = span->cpu,
	};

	if (!thread->has_spans)
		thread->time_in[STATE_RUNNING] = 0;
	thread->has_spans = true;
	add_interval(loader, thread, &interval);
}

static void read_waker(struct loader *loader, const struct perfdata_record *record, uint64_t time)
{
	const struct perfdata_waker *recorded = record->waker;
	struct live_thread *woken, *live = NULL;

	if (!task_find(&loader->tasks, recorded->woken_tid))
		return;
	if (!(recorded->flags & PERFDATA_WAKER_INTERRUPT))
		live = thread_get(loader, &record->stamp, time);
	/* In a damaged file, the waker may just have taken the woken thread's id. */
	woken = task_find(&loader->tasks, recorded->woken_tid);
	woken->has_waker = true;
	woken->waker = (struct waker){
		.thread = live ? live->thread : NULL,
		.stack = space_stack(process_get(&loader->tasks, recorded->pid), record,
				     recorded->stop),
		.time = time,
	};
}

static void read_marker(struct loader *loader, struct thread *thread,
			const struct perfdata_record *record, uint64_t end)
{
	const struct profile *profile = loader->profile;
	uint64_t start = since_start(profile, record->marker->start);
	struct marker marker = { clip(profile, start), clip(profile, end), NULL };

	thread->born = min_u64(thread->born, start);
	if (!is_shown(profile, start, end) || !selects(&profile->filter, thread))
		return;
	marker.name = name_of(record->text);
	if (loader->listener->marker)
		loader->listener->marker(loader->listener->context, thread, &marker);
	thread->nr_markers++;
}

static void read_fork(struct loader *loader, const struct perfdata_record *record, uint64_t time)
{
	const struct perfdata_stamp *stamp = &record->stamp;
	const struct live_thread *parent = task_find(&loader->tasks, record->parent.tid);
	const char *name = parent ? parent->thread->name : NULL;
	struct thread *thread;

	close_wait(loader, task_find(&loader->tasks, stamp->tid), 0);
	if (stamp->pid == stamp->tid && stamp->pid != record->parent.pid)
		process_fork(&loader->tasks, stamp->pid,
			     process_get(&loader->tasks, record->parent.pid));
	thread = thread_start(loader, stamp, time)->thread;
	thread->name = name ?: thread->name;
}

static void read_thread_record(struct loader *loader, const struct perfdata_record *record,
			       uint64_t time)
{
	struct live_thread *live = thread_get(loader, &record->stamp, time);

	switch (record->type) {
	case PERF_RECORD_COMM:
		live->thread->name = name_of(*record->text ? record->text : "[unnamed]");
		/* A thread that calls exec takes over the tid of its dead leader. */
		live->exited = false;
		task_revive(&live->task);
		if (record->exec) {
			process_exec(&loader->tasks, live->task.process);
			live->thread->died = UINT64_MAX;
		}
		break;
	case PERF_RECORD_EXIT:
		thread_exit(loader, live, time);
		break;
	case PERFDATA_SPAN:
		read_span(loader, live->thread, record->span);
		break;
	case PERFDATA_MARKER:
		read_marker(loader, live->thread, record, time);
		break;
	default:
		if (record->sample.trailer.wait)
			read_wait(loader, live, record, time);
		else
			read_sample(loader, live, record, time);
	}
}

static void read_record(struct loader *loader, const struct perfdata_record *record)
{
	uint64_t time = since_start(loader->profile, record->stamp.time);

	switch (record->type) {
	case PERF_RECORD_MMAP2:
		space_map(&loader->tasks, record);
		break;
	case PERF_RECORD_FORK:
		read_fork(loader, record, time);
		break;
	case PERF_RECORD_LOST:
		loader->profile->lost += record->lost;
		break;
	case PERF_RECORD_KSYMBOL:
		define_kernel_symbol(&loader->tasks, record);
		break;
	case PERFDATA_NOTICE:
		add_note("%s", record->text);
		break;
	case PERFDATA_LABEL:
		define_label(record);
		break;
	case PERFDATA_FILE_PATH:
	case PERFDATA_FILE_BYTES:
		if (!loader->profile->loaded)
			kept_add(record);
		break;
	case PERFDATA_JIT_FILE:
		if (!loader->profile->loaded)
			jit_add(record);
		break;
	case PERFDATA_TRIGGER:
		loader->trigger = *record->trigger;
		break;
	case PERFDATA_WAKER:
		read_waker(loader, record, time);
		break;
	default:
		read_thread_record(loader, record, time);
	}
}

static void note_damage(const struct profile *profile)
{
	const struct perfdata_reader *reader = &profile->reader;
	uint64_t progress = since_start(profile, reader->progress);

	if (reader->unread)
		add_note("%s is cut short or damaged at byte %" PRIu64 ": its last %" PRIu64
			 " bytes were not read",
			 reader->input.name, reader->input.size - reader->unread, reader->unread);
	/* libarmstack writes each sample at once, and so marks no progress until it stops. */
	if (!reader->finished && progress)
		add_note("the recording is unfinished: it is complete up to %.3f s",
			 (double)progress / NSEC_PER_SEC);
	else if (!reader->finished)
		add_note("the recording is unfinished: it ends at %.3f s",
			 (double)since_start(profile, reader->end) / NSEC_PER_SEC);
	if (reader->malformed)
		add_note("%s is damaged: %zu malformed records were skipped", reader->input.name,
			 reader->malformed);
}

static int compare_stops(const void *left, const void *right)
{
	const struct stop *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->count, a->count) ?:
		       strcmp(a->place, b->place)  ?:
						     strcmp(a->reason, b->reason);
}

static void finish(struct loader *loader)
{
	struct profile *profile = loader->profile;
	uint64_t progress = since_start(profile, profile->reader.progress);

	for (size_t i = 0; i < loader->nr_started; i++) {
		struct thread *thread = profile->threads[i];
		struct live_thread *live = task_find(&loader->tasks, thread->tid);

		if (live->thread == thread)
			close_wait(loader, live, min_u64(progress, thread->died));
		thread->born = clip(profile, thread->born);
		thread->died = max_u64(thread->born, clip(profile, thread->died));
	}
	sort(profile->stops.entries, profile->stops.count, sizeof(void *), compare_stops);
	note_nameless_files();
	if (profile->lost)
		add_note("%" PRIu64 " records were lost while recording", profile->lost);
}

static void check_filter(const struct profile *profile)
{
	if (!profile->filter.nr_processes && !profile->filter.nr_threads)
		return;
	for (size_t i = 0; i < profile->nr_threads; i++)
		if (profile->threads[i]->selected)
			return;
	errx(1, "nothing in %s matches the filters: without them, the report lists its threads",
	     profile->reader.input.name);
}

static void begin(struct profile *profile)
{
	uint64_t end = since_start(profile, profile->reader.end);

	if (profile->filter.from > end)
		errx(1, "--time begins after the recording, which lasts %.3f s",
		     (double)end / NSEC_PER_SEC);
	profile->command = name_of(profile->reader.start->command);
	profile->from = profile->filter.from;
	profile->to = min_u64(profile->filter.to, end);
	note_damage(profile);
	if (!profile->loaded)
		jit_forget();

	/* What an earlier reading has counted. */
	profile->lost = 0;
	for (size_t i = 0; i < profile->stops.count; i++)
		((struct stop *)profile->stops.entries[i])->count = 0;
	for (size_t i = 0; i < profile->nr_events; i++) {
		profile->events[i].nr_samples = 0;
		profile->events[i].nr_recorded = 0;
		profile->events[i].nr_cut = 0;
		profile->events[i].nr_short = 0;
	}
}

void profile_load(struct profile *profile, const struct listener *listener)
{
	struct loader loader = { profile, listener, .tasks = tasks_new(NULL) };
	struct perfdata_record record;

	begin(profile);
	for (perfdata_rewind(&profile->reader); perfdata_next(&profile->reader, &record);)
		read_record(&loader, &record);
	finish(&loader);
	tasks_free(&loader.tasks);
	space_forget();
	profile->loaded = true;
	check_filter(profile);
}
