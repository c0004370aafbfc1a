// SPDX-License-Identifier: GPL-2.0
/* What a recorded wait was for. The recorder could not use the names of functions; this does. */
#include "profile/threads.h"

/* How many frames of the C library may lie between the kernel and the function that tells. */
#define TELLING_FRAMES 4

static const struct telling_name {
	const char *part;
	enum perfdata_awaits awaits;
} telling_names[] = {
	{ "mutex_lock", PERFDATA_AWAITS_MUTEX },
	{ "mutex_timedlock", PERFDATA_AWAITS_MUTEX },
	{ "mutex_cond_lock", PERFDATA_AWAITS_MUTEX },
	{ "pthread_rwlock_", PERFDATA_AWAITS_MUTEX },
	{ "lll_lock_wait", PERFDATA_AWAITS_MUTEX },
	{ "Mutex::ExclusiveLock", PERFDATA_AWAITS_MUTEX },
	{ "Monitor::Lock", PERFDATA_AWAITS_MUTEX },
	{ "pthread_cond_", PERFDATA_AWAITS_CONDITION },
	{ "sem_wait", PERFDATA_AWAITS_CONDITION },
	{ "sem_timedwait", PERFDATA_AWAITS_CONDITION },
	{ "ConditionVariable::", PERFDATA_AWAITS_CONDITION },
	{ "pthread_join", PERFDATA_AWAITS_JOIN },
	{ "pthread_clockjoin", PERFDATA_AWAITS_JOIN },
	{ "pthread_timedjoin", PERFDATA_AWAITS_JOIN },
};

/* Looked up once for each frame. */
static enum perfdata_awaits awaits_of_frame(const struct frame *frame)
{
	static uint8_t *known; /* by id, plus 1 */
	static size_t count;

	while (count <= frame->id)
		*APPEND(known, count) = 0;
	for (size_t i = 0; !known[frame->id] && i < ARRAY_SIZE(telling_names); i++)
		if (strstr(frame->function, telling_names[i].part))
			known[frame->id] = telling_names[i].awaits + 1;
	known[frame->id] = known[frame->id] ?: PERFDATA_AWAITS_UNKNOWN + 1;
	return known[frame->id] - 1;
}

static enum perfdata_awaits awaits_by_names(const struct stack *stack,
					    enum perfdata_awaits recorded)
{
	while (stack && stack->frame->kind == FRAME_KERNEL)
		stack = stack->caller;
	for (int i = 0; stack && i < TELLING_FRAMES; i++, stack = stack->caller) {
		enum perfdata_awaits awaits = awaits_of_frame(stack->frame);

		if (awaits)
			return awaits;
		/* A stripped glibc takes a condition's mutex again in a function with no name. */
		if (recorded == PERFDATA_AWAITS_MUTEX && strstr(stack->frame->function, "+0x"))
			break;
	}
	return recorded;
}

static uint32_t user_depth(const struct perfdata_record *record)
{
	for (uint32_t i = 0; i < record->nr; i++)
		if (record->callchain[i] == (uint64_t)PERF_CONTEXT_USER)
			return record->nr - i - 1;
	return 0;
}

/* The recorder's verdict stands if it knew as much. It may have seen more of the thread's past. */
static bool judge_idle(struct live_thread *live, const struct perfdata_record *record,
		       enum perfdata_awaits awaits)
{
	struct perfdata_trailer trailer = record->sample.trailer;
	bool recorder_knew = awaits == trailer.awaits &&
			     (awaits || trailer.priority || trailer.flags & PERFDATA_IDLE);
	uint32_t depth = user_depth(record);
	bool idle;

	trailer.awaits = awaits;
	idle = record->type == PERFDATA_OPEN_WAIT ? is_idle(&live->resting_place, &trailer, depth) :
						    was_idle(&live->resting_place, &trailer, depth);
	return recorder_knew ? trailer.flags & PERFDATA_IDLE : idle;
}

static const struct object *object_of(const struct process *process,
				      const struct perfdata_record *record)
{
	static struct table objects;
	struct perfdata_object recorded = record->sample.object;
	const char *name = NULL;
	struct object *object;

	if (!recorded.type || recorded.type > PERFDATA_OBJECT_SOCKET)
		return NULL;
	if (recorded.type == PERFDATA_OBJECT_PATH)
		name = name_of(record->text);
	object = table_get(&objects, (uint64_t)recorded.type << 32 | recorded.number,
			   recorded.type == PERFDATA_OBJECT_FUTEX ? (uint32_t)process->pid :
								    (uintptr_t)name,
			   sizeof(*object));
	if (object->name)
		return object;
	if (recorded.type == PERFDATA_OBJECT_FUTEX)
		name = space_name_variable(process, recorded.number) ?:
			       name_printf("0x%x", recorded.number);
	object->type = recorded.type;
	object->name =
		name  ?:
			name_printf("%s:[%u]",
				    recorded.type == PERFDATA_OBJECT_PIPE ? "pipe" : "socket",
				    recorded.number);
	return object;
}

void read_awaited(struct loader *loader, struct live_thread *live,
		  const struct perfdata_record *record, struct interval *interval)
{
	const struct perfdata_trailer *trailer = &record->sample.trailer;
	const struct live_thread *holder =
		trailer->holder ? task_find(&loader->tasks, trailer->holder) : NULL;

	interval->awaits = trailer->awaits;
	if (trailer->wait == PERFDATA_WAIT_LOCK && trailer->awaits < PERFDATA_AWAITS_FILE_LOCK)
		interval->awaits = awaits_by_names(interval->stack, trailer->awaits);
	interval->flags &= ~PERFDATA_IDLE;
	if (judge_idle(live, record, interval->awaits))
		interval->flags |= PERFDATA_IDLE;
	interval->object = object_of(live->task.process, record);
	interval->holder =
		holder && interval->awaits != PERFDATA_AWAITS_CONDITION ? holder->thread : NULL;
	interval->priority = trailer->priority;
	interval->waker_priority = trailer->waker_priority;
}
