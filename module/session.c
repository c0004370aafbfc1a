// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/mutex.h>
#include <linux/vmalloc.h>

#include "hooks/timer.h"
#include "session.h"

/* Long enough not to have passed by the time that the timer is set. */
#define DOORBELL_DELAY (50 * NSEC_PER_USEC)
/* This many misses cost about as much as waking the recorder, whose lessons will end them. */
#define REPEATS_TO_CALL 8

/* Bare locks, since they are taken inside the scheduler's, and are never held while waiting. */
struct cpu_lock {
	arch_spinlock_t lock;
	bool entered;
} ____cacheline_aligned;

static struct cpu_lock cpu_locks[NR_CPUS] = {
	[0 ... NR_CPUS - 1] = { .lock = __ARCH_SPIN_LOCK_UNLOCKED },
};

static DEFINE_MUTEX(sessions_lock);
struct session *armstack_sessions[ARMSTACK_MAX_RECORDERS];
unsigned int armstack_nr_sessions;
u32 armstack_wanted_events;

bool armstack_enter(unsigned long *flags)
{
	struct cpu_lock *own;

	local_irq_save(*flags);
	own = &cpu_locks[raw_smp_processor_id()];
	if (own->entered) {
		local_irq_restore(*flags);
		return false;
	}
	own->entered = true;
	arch_spin_lock(&own->lock);
	return true;
}

void armstack_leave(unsigned long flags)
{
	struct cpu_lock *own = &cpu_locks[raw_smp_processor_id()];

	arch_spin_unlock(&own->lock);
	own->entered = false;
	local_irq_restore(flags);
}

static struct ring *own_ring(struct session *session)
{
	return &session->rings[raw_smp_processor_id()];
}

static __always_inline struct armstack_record *stamp(struct session *session, struct ring *ring,
						     enum armstack_type type)
{
	struct armstack_record *record = ring_at(ring, ring->head);

	record->type = type;
	record->flags = 0;
	record->cpu = ring - session->rings;
	record->sequence = atomic_inc_return(&session->sequence);
	record->value = 0;
	record->time = local_clock();
	return record;
}

static noinline void tell_losses(struct session *session, struct ring *ring)
{
	struct armstack_record *record;

	if ((!ring->lost && !ring->gap) || ring_used(ring) + sizeof(*record) > ring->size)
		return;
	record = stamp(session, ring, ARMSTACK_LOST);
	record->size = sizeof(*record);
	record->flags = ring->gap ? ARMSTACK_GAP : 0;
	record->value = ring->lost;
	record->pid = 0;
	record->tid = 0;
	ring->head += record->size;
	ring->lost = 0;
	ring->gap = false;
}

/* Samples leave room for switches, and those for what tells of threads and mappings. */
static u32 room_for(const struct ring *ring, enum armstack_type type)
{
	if (type < ARMSTACK_NR_EVENTS)
		return ring->size / 4 * 3;
	return type < ARMSTACK_FORK ? ring->size / 16 * 15 : ring->size;
}

void armstack_count_loss(struct session *session)
{
	own_ring(session)->lost++;
}

void *armstack_begin_record(struct session *session, enum armstack_type type,
			    const struct task_struct *task, u32 size)
{
	struct ring *ring = own_ring(session);
	struct armstack_record *record;

	if (ring_used(ring) + sizeof(*record) + ALIGN(size, 8) > room_for(ring, type)) {
		ring->lost += type < ARMSTACK_FORK;
		ring->gap |= type >= ARMSTACK_FORK;
		return NULL;
	}
	if (ring->lost || ring->gap)
		tell_losses(session, ring);
	record = stamp(session, ring, type);
	record->pid = task->tgid;
	record->tid = task->pid;
	return record;
}

void armstack_finish_record(struct session *session, struct armstack_record *record, u32 size)
{
	record->size = ALIGN(size, 8);
	own_ring(session)->head += record->size;
}

bool armstack_add_record(struct session *session, enum armstack_type type,
			 const struct task_struct *task, u8 flags, u32 value)
{
	struct armstack_record *record =
		armstack_begin_record(session, type, task, sizeof(*record));

	if (!record)
		return false;
	record->flags = flags;
	record->value = value;
	armstack_finish_record(session, record, sizeof(*record));
	return true;
}

/* A hook in the scheduler cannot wake a thread, but it can set a timer that does. */
static void ring_doorbell(struct session *session, int news)
{
	if (!test_and_set_bit(news, &session->news))
		start_timer_quietly(&session->doorbell, ns_to_ktime(DOORBELL_DELAY),
				    HRTIMER_MODE_REL_PINNED);
}

void armstack_hurry_recorder(struct session *session)
{
	ring_doorbell(session, NEWS_TASKS);
}

void armstack_call_recorder(struct session *session)
{
	struct rules_cpu *walks = &session->rules.cpus[raw_smp_processor_id()];
	struct ring *ring = own_ring(session);

	if (ring_used(ring) < ring->size / 8 && walks->repeats < REPEATS_TO_CALL)
		return;
	walks->repeats = 0;
	ring_doorbell(session, NEWS_FILLING);
}

__poll_t armstack_session_news(const struct session *session)
{
	return (test_bit(NEWS_FILLING, &session->news) ? EPOLLIN : 0) |
	       (test_bit(NEWS_TASKS, &session->news) ? EPOLLPRI : 0);
}

static enum hrtimer_restart on_doorbell(struct hrtimer *timer)
{
	struct session *session = container_of(timer, struct session, doorbell);
	__poll_t news = armstack_session_news(session);

	if (news)
		wake_up_interruptible_poll(&session->readers, news);
	return HRTIMER_NORESTART;
}

/* Waits until that CPU has left, and keeps it out. */
static unsigned long lock_cpu(int cpu)
{
	unsigned long flags;

	local_irq_save(flags);
	arch_spin_lock(&cpu_locks[cpu].lock);
	return flags;
}

static void unlock_cpu(int cpu, unsigned long flags)
{
	arch_spin_unlock(&cpu_locks[cpu].lock);
	local_irq_restore(flags);
}

void armstack_session_collect(struct session *session, struct armstack_collect *answer)
{
	unsigned long flags;
	int cpu;

	clear_bit(NEWS_FILLING, &session->news);
	clear_bit(NEWS_TASKS, &session->news);
	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		if (!READ_ONCE(session->rings[cpu].lost) && !session->rings[cpu].gap)
			continue;
		flags = lock_cpu(cpu);
		tell_losses(session, &session->rings[cpu]);
		unlock_cpu(cpu, flags);
	}

	memset(answer, 0, sizeof(*answer));
	answer->time = local_clock();
	/* A record with a number up to this one is finished once its CPU's lock can be had. */
	session->collected = atomic_add_return(0, &session->sequence);
	answer->sequence = session->collected;
	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		struct ring *ring = &session->rings[cpu];

		flags = lock_cpu(cpu);
		ring->collected = ring->head;
		unlock_cpu(cpu, flags);
		answer->fullest = max(answer->fullest, ring->collected - ring->tail);
	}
}

static bool replace(struct session *old, struct session *new)
{
	unsigned int i, used = 0;
	bool done = false;
	u32 events = 0;

	smp_wmb(); /* the session, then the pointer to it */
	mutex_lock(&sessions_lock);
	for (i = 0; i < ARMSTACK_MAX_RECORDERS; i++) {
		if (!done && armstack_sessions[i] == old) {
			WRITE_ONCE(armstack_sessions[i], new);
			done = true;
		}
		if (!armstack_sessions[i])
			continue;
		used = i + 1;
		events |= armstack_sessions[i]->asked.events;
	}
	WRITE_ONCE(armstack_nr_sessions, used);
	WRITE_ONCE(armstack_wanted_events, events);
	mutex_unlock(&sessions_lock);
	return done;
}

struct session *armstack_session_create(const struct armstack_open *asked)
{
	struct session *session = vzalloc(sizeof(*session));
	int cpu, error;

	if (!session)
		return ERR_PTR(-ENOMEM);
	session->asked = *asked;
	session->recorder = current->tgid;
	if (asked->flags & ARMSTACK_ALL_PROCESSES) {
		bitmap_fill(session->watched, PID_MAX_LIMIT);
		clear_bit(0, session->watched);
		clear_bit(session->recorder, session->watched);
	}
	init_waitqueue_head(&session->readers);
	hrtimer_init(&session->doorbell, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	session->doorbell.function = on_doorbell;
	armstack_clocks_init(session);

	error = armstack_rules_create(&session->rules, asked->rules_size ?: UNWIND_MIN_STORE);
	for (cpu = 0; !error && cpu < nr_cpu_ids; cpu++)
		error = armstack_ring_create(&session->rings[cpu], asked->ring_size);
	if (!error && asked->min_wait) {
		session->wait_starts = vzalloc(PID_MAX_LIMIT * sizeof(*session->wait_starts));
		error = session->wait_starts ? 0 : -ENOMEM;
	}
	if (!error && !replace(NULL, session))
		error = -EUSERS;
	if (!error)
		return session;
	armstack_session_destroy(session);
	return ERR_PTR(error);
}

void armstack_session_destroy(struct session *session)
{
	int cpu;

	session->started = false;
	replace(session, NULL);
	for (cpu = 0; cpu < nr_cpu_ids; cpu++)
		unlock_cpu(cpu, lock_cpu(cpu));
	armstack_clocks_cancel(session);
	hrtimer_cancel(&session->doorbell);
	for (cpu = 0; cpu < nr_cpu_ids; cpu++)
		armstack_ring_destroy(&session->rings[cpu]);
	armstack_rules_destroy(&session->rules);
	vfree(session->wait_starts);
	vfree(session);
}
