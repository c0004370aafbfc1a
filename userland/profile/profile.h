/* SPDX-License-Identifier: GPL-2.0 */
/* A recording with names in place of addresses: what every output format is made from. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "lib/events/events.h"
#include "lib/events/fields.h"
#include "lib/heap/names.h"
#include "lib/perfdata/reader.h"
#include "symbols/stacks.h"

/* A thread's state is an enum perfdata_wait, with no wait meaning that it runs. */
#define STATE_RUNNING PERFDATA_WAIT_NONE
#define NR_STATES PERFDATA_NR_WAITS

extern const char *const state_names[NR_STATES];

struct waker {
	const struct thread *thread; /* NULL for an interrupt */
	struct stack *stack;
	uint64_t time;
};

/* A futex, a file, a pipe or a socket. Equal ones are the same pointer. */
struct object {
	struct key key;
	enum perfdata_object_type type;
	const char *name; /* "settings_lock", "0xb6f01234", "/data/app.db" or "pipe:[1234]" */
};

/* A stretch of a thread's life. Times are nanoseconds since the recording began. */
struct interval {
	uint64_t start;
	uint64_t ready; /* blocked until here, then runnable; the end, if it was running */
	uint64_t end;
	struct stack *stack; /* of a wait, without its reason */
	const struct waker *waker;
	const struct object *object; /* that it waited on, or NULL */
	const struct thread *holder; /* of the mutex, or the thread that it joins; or NULL */
	uint8_t state;
	uint8_t flags, awaits, priority, waker_priority; /* as in the trailer */
	uint16_t cpu;
	bool fired : 1; /* it is the profile's trigger */
	bool has_samples : 1; /* it is a wait that is among its event's samples too */
};

static inline bool interval_is_idle(const struct interval *interval)
{
	return interval->flags & PERFDATA_IDLE;
}

/* The wait for which a flight recorder saved the file. If the wait has a waker, it is this one. */
struct trigger {
	const struct thread *thread; /* NULL if there is no such wait, or the filters hide it */
	struct interval wait;
	struct waker waker;
	uint64_t threshold;
};

struct marker {
	uint64_t start;
	uint64_t end;
	const char *name;
};

struct thread {
	uint32_t id; /* its index in the profile; tids are reused */
	uint32_t pid;
	uint32_t tid;
	const struct thread *leader; /* of its process; may be itself */
	const char *name; /* the last one */
	bool selected; /* by the filters. The others are kept because they may be wakers */
	bool has_spans;
	bool was_busy; /* it ran, or was held up */
	uint64_t born, died; /* within the time that is shown */
	uint64_t time_in[NR_STATES];
	size_t nr_samples;
	size_t nr_intervals;
	size_t nr_markers;
	/* These two, and an event's samples, are NULL unless keep_everything has listened. */
	struct interval *intervals; /* in order of their ends */
	struct marker *markers;
};

/* A wait is up to two of these: its blocked part, and its runnable part. */
struct sample {
	uint64_t time; /* of a wait, its start */
	uint64_t weight;
	struct stack *stack;
	const struct thread *thread;
	const char *comm; /* the thread's name at the time */
	const char *mapping; /* that its data address lies in, or NULL */
	const void *raw;
	uint16_t raw_size;
	uint8_t state;
	bool is_idle;
};

struct event {
	const char *name;
	enum event_kind kind;
	const struct perfdata_event *recorded;
	bool selected;
	struct trace_field *fields; /* but the common ones */
	size_t nr_fields;
	struct sample *samples;
	size_t nr_samples;
	uint64_t nr_recorded, nr_cut; /* samples as the recording counts them */
	uint64_t nr_short; /* further waits, which --min-wait left without a stack */
};

/* Where and why stacks were cut. */
struct stop {
	struct key key;
	const char *reason;
	const char *place;
	uint64_t count;
};

/* Each list that is not empty must hold the thread. */
struct filter {
	char **processes; /* numbers or names */
	size_t nr_processes;
	char **threads;
	size_t nr_threads;
	uint64_t from, to;
	bool ranks_idle; /* idle waits take their places among the others */
};

struct profile {
	struct perfdata_reader reader;
	struct filter filter;
	bool loaded; /* once at least */
	const char *command;
	uint64_t from, to; /* the time that is shown */
	uint64_t lost;
	struct trigger trigger;
	struct event *events;
	size_t nr_events;
	struct thread **threads;
	size_t nr_threads;
	struct table stops; /* the commonest first */
};

/* events.c */

void profile_read_events(struct profile *profile);

/* Accepts the short names that record does. Exits, listing the events, if there is none. */
struct event *profile_event(const struct profile *profile, const char *name);
const struct trace_field *event_field(const struct event *event, const char *name);
uint64_t sample_integer(const struct sample *sample, const struct trace_field *field);

/* The value as a name. */
const char *integer_text(const struct event *event, const struct trace_field *field,
			 uint64_t value);
const char *sample_text(const struct event *event, const struct sample *sample,
			const struct trace_field *field);

static inline const char *thread_text(const struct thread *thread)
{
	return name_printf("%s (%u)", thread->name, thread->tid);
}

/* So many a second, over the time that is shown. */
static inline double profile_rate(const struct profile *profile, uint64_t count)
{
	return (double)count * NSEC_PER_SEC / (profile->to - profile->from ?: 1);
}

/* Whether its weights are a share of its thread's life. */
static inline bool event_is_wall_time(const struct event *event)
{
	return event->kind == EVENT_CLOCK || event->kind == EVENT_WAITS;
}

/* Whether a report has anything to show of the thread. */
static inline bool thread_is_shown(const struct thread *thread)
{
	return thread->selected &&
	       (thread->nr_samples || thread->nr_intervals || thread->nr_markers);
}

#endif
