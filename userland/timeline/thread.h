/* SPDX-License-Identifier: GPL-2.0 */
/* One recorded thread, and where the records made of it go. */
#ifndef TIMELINE_THREAD_H
#define TIMELINE_THREAD_H

#include "lib/elf/image.h"
#include "timeline/idle.h"
#include "timeline/tasks.h"

enum thread_state {
	THREAD_UNSEEN, /* it has not been switched since the recording began */
	THREAD_STARTING,
	THREAD_RUNNING,
	THREAD_WAITING,
	THREAD_GONE, /* kept a while, for the records of its last steps */
};

/* As in struct perfdata_record. */
struct callchain {
	const uint64_t *entries;
	uint32_t nr;
	const struct unwind_frame *frames;
	uint32_t nr_frames;
};

/* The wait that a thread is in, or is about to begin. */
struct wait {
	struct callchain callchain; /* in the copy, unless the wait is about to be written */
	uint64_t *copy;
	uint32_t capacity;
	bool has_stack;
	bool has_waker;
	bool announced; /* as a PERFDATA_OPEN_WAIT */
	uint64_t woken; /* or 0 */
	uint64_t stack_read; /* when /proc gave the stack; 0 if a sample did */
	struct perfdata_trailer trailer;
	uint16_t depth; /* of its user stack */
	uint8_t waker_priority;
	bool inherits_priority; /* its futex does, and so holds the id of its owner */
	struct perfdata_object object; /* if it has a path, that is the thread's file's */
};

/* The last file that a thread has blocked on. */
struct last_file {
	struct perfdata_object object;
	char *path;
	uint32_t capacity;
	bool is_from_source; /* and so is that of the wait in hand */
	uint32_t fd; /* if it is from /proc, which was asked at this time */
	uint64_t asked;
};

struct thread {
	struct task task; /* its process maps only code: each object is an elf_image, or NULL */
	char name[16];
	pid_t watch; /* of two that cover the thread, the one whose records count */
	bool outsider; /* not being recorded, and known only for having woken one that is */
	bool renamed; /* as by exec, and its stack has not been seen since */
	uint8_t last_call; /* the reason that its last blocking system call gave, or 0 */
	uint8_t priority; /* as it was last seen, or 0 */
	uint64_t priority_read; /* when /proc last gave it */
	struct resting_place resting_place;
	enum thread_state state;
	uint64_t since;
	uint32_t cpu;
	struct wait wait;
	struct last_file file;
	/* The last wait that was sampled as it began. Its nr entries are still in wait.copy. */
	struct {
		uint32_t nr, pc, sp;
		uint8_t stop;
	} last_wait;
	struct history *history;
};

/* The object of executable memory that has no file. It is empty. */
extern struct elf_image generated_code;

static inline bool has_file_at(const struct process *process, uint64_t address)
{
	const struct map *map = maps_find(&process->maps, address);

	return map && map->object && map->object != &generated_code;
}

struct output {
	void (*write)(void *context, const struct perfdata_record *record);
	void *context;
	uint64_t waits_id; /* 0 if waits are not recorded */
	uint64_t min_wait; /* shorter waits are written without their stacks */
	/* The time of the record in hand. It never goes back, so the file is in order. */
	uint64_t time;
};

/* For the frequent records, whose part of the union the caller sets: to zero it all costs more. */
static inline void begin_record(struct perfdata_record *record, uint32_t type, uint64_t id,
				const struct callchain *callchain)
{
	record->type = type;
	record->offset = 0;
	record->stamp.pid = 0;
	record->stamp.tid = 0;
	record->stamp.cpu = 0;
	record->stamp.reserved = 0;
	record->stamp.id = id;
	record->text = NULL;
	record->callchain = callchain ? callchain->entries : NULL;
	record->nr = callchain ? callchain->nr : 0;
	record->frames = callchain ? callchain->frames : NULL;
	record->nr_frames = callchain ? callchain->nr_frames : 0;
}

/* Stamps the record with the time, and with the thread if there is one, and writes it. */
static inline void emit(const struct output *out, const struct thread *thread,
			struct perfdata_record *record)
{
	if (thread) {
		record->stamp.pid = thread->task.process->pid;
		record->stamp.tid = thread->task.tid;
		record->stamp.cpu = thread->cpu;
	}
	record->stamp.time = out->time;
	record->stamp.id = record->stamp.id ?: 1;
	out->write(out->context, record);
}

#define EMIT(out, thread, ...)                                    \
	do {                                                      \
		struct perfdata_record record_ = { __VA_ARGS__ }; \
		emit(out, thread, &record_);                      \
	} while (0)

#endif
