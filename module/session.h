/* SPDX-License-Identifier: GPL-2.0 */
/* One recording, and how hooks add to all that are under way. */
#ifndef ARMSTACK_SESSION_H
#define ARMSTACK_SESSION_H

#include <linux/hrtimer.h>
#include <linux/threads.h>
#include <linux/wait.h>

#include "compat/files.h"
#include "compat/timers.h"
#include "ring.h"
#include "rules.h"

/* Bits of session.news: why the recorder should collect. */
#define NEWS_FILLING 0
#define NEWS_TASKS 1
#define NEWS_STALE 2

struct session_cpu {
	struct session *session;
	int cpu;
	struct hrtimer clock;
	u32 periods_skipped;
	unsigned long last_tick; /* that the clock has accounted for, if it runs at every tick */
	u64 unsampled[ARMSTACK_NR_EVENTS];
} ____cacheline_aligned;

struct session {
	struct armstack_open asked;
	bool started;
	pid_t recorder;
	pid_t command; /* to be watched from its exec */
	atomic_t sequence;
	u32 collected; /* the last sequence number that may be read */
	unsigned long news;
	wait_queue_head_t readers;
	struct hrtimer doorbell;
	struct rules rules;
	u64 *wait_starts; /* by thread, if there is a min_wait */
	struct ring rings[NR_CPUS];
	struct session_cpu cpus[NR_CPUS];
	/* By process. A fork sets these bits anew, so an exit need not clear them. */
	DECLARE_BITMAP(watched, PID_MAX_LIMIT);
	DECLARE_BITMAP(stale, PID_MAX_LIMIT); /* the recorder does not know its mappings */
	DECLARE_BITMAP(java, PID_MAX_LIMIT);
	u32 names[PID_MAX_LIMIT]; /* by thread: a hash of the name that the recorder knows */
};

/* What has been asked must have been checked. Returns an ERR_PTR() if it fails. */
struct session *armstack_session_create(const struct armstack_open *asked);
void armstack_session_destroy(struct session *session);

/* As poll() gives it. */
__poll_t armstack_session_news(const struct session *session);

/* Makes the records up to now readable. */
void armstack_session_collect(struct session *session, struct armstack_collect *answer);

/*
 * All that follows is for use between these two, which can be called in any context. They keep
 * interrupts off and sessions alive. Entering fails only if this CPU has entered already.
 */
bool armstack_enter(unsigned long *flags);
void armstack_leave(unsigned long flags);

extern struct session *armstack_sessions[ARMSTACK_MAX_RECORDERS];
extern unsigned int armstack_nr_sessions; /* the places in use, some of which may be NULL */
extern u32 armstack_wanted_events;

static inline struct session *next_session(unsigned int *index)
{
	while (*index < READ_ONCE(armstack_nr_sessions)) {
		struct session *session = READ_ONCE(armstack_sessions[*index]);

		++*index;
		if (session)
			return session;
	}
	return NULL;
}

#define for_each_session(session, index) for (index = 0; (session = next_session(&index));)

static inline bool wants(const struct session *session, enum armstack_type event)
{
	return session->asked.events & BIT(event);
}

/* This one needs no armstack_enter(). */
static inline bool anyone_wants(enum armstack_type event)
{
	return READ_ONCE(armstack_wanted_events) & BIT(event);
}

static inline bool records(const struct session *session, const struct task_struct *task)
{
	return session->started && test_bit(task->tgid, session->watched);
}

/* Whether the task left the CPU less than min_wait ago. */
static inline bool has_just_left(const struct session *session, const struct task_struct *task)
{
	return session->wait_starts &&
	       local_clock() - session->wait_starts[task->pid] < session->asked.min_wait;
}

/*
 * Room for a record of at most that size, with its header filled in. Returns NULL, and counts the
 * loss, if the ring is too full for its type. A record that is not finished is not there.
 */
void *armstack_begin_record(struct session *session, enum armstack_type type,
			    const struct task_struct *task, u32 size);
void armstack_finish_record(struct session *session, struct armstack_record *record, u32 size);
void armstack_count_loss(struct session *session);

/* A record that is only a header. Returns whether there was room. */
bool armstack_add_record(struct session *session, enum armstack_type type,
			 const struct task_struct *task, u8 flags, u32 value);

/*
 * Has the recorder woken soon: in any case, or if this CPU's ring is filling or its walks keep
 * missing. They read the time, so they are not for wake-ups, which can come while it is being set
 * or is suspended.
 */
void armstack_hurry_recorder(struct session *session);
void armstack_call_recorder(struct session *session);

#endif
