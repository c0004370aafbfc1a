// SPDX-License-Identifier: GPL-2.0
#include <linux/futex.h>

#include "lib/unwind/plain/file_calls.h"
#include "timeline/awaited.h"
#include "timeline/reasons.h"
#include "timeline/waits.h"

#define SYSCALL_FUTEX 240
#define SYSCALL_FUTEX_TIME64 422

/* PID_MAX_LIMIT of a 32-bit kernel. */
#define MAX_TID 32767

/* The word of a mutex that is locked and has waiters, in glibc, uClibc, bionic, Rust and Go. */
#define CONTENDED 2
/* bionic adds these to it, and above them the owner of a mutex that has a type. */
#define BIONIC_SHARED 0x2000
#define BIONIC_TYPE 0xc000
#define BIONIC_FEW_RELOCKS 0x1c
/* musl's plain mutex has EBUSY where the others have their owner. */
#define MUSL_NO_OWNER 16
/* musl waits for a condition as for a mutex, on a word in the waiter's own frame. */
#define MUSL_FRAMES 256

/* A priority from /proc is read only for a wait this long, and is good for this long. */
#define LEAST_WAIT_FOR_PRIORITY NSEC_PER_MSEC
#define FILE_LASTS (20 * NSEC_PER_MSEC)
#define PRIORITY_LASTS (250 * NSEC_PER_MSEC)

/* The start of glibc's and uClibc's pthread_mutex_t. */
struct nptl_mutex {
	uint32_t word, relocks, owner, kind, users;
};

static struct thread *sibling(struct threads *threads, const struct thread *thread, uint32_t tid)
{
	struct thread *other = tid && tid <= MAX_TID ? task_find(&threads->tasks, tid) : NULL;

	return other && other->task.process == thread->task.process ? other : NULL;
}

static bool is_bionic_mutex(uint32_t value)
{
	uint32_t type = value & BIONIC_TYPE, owner = value >> 16;

	if (!type)
		return value == (BIONIC_SHARED | CONTENDED);
	return type != BIONIC_TYPE && owner && owner <= MAX_TID &&
	       (uint16_t)(value & ~(BIONIC_TYPE | BIONIC_SHARED | BIONIC_FEW_RELOCKS)) == CONTENDED;
}

/*
 * No C library tells the kernel what a futex is for, but the value that the thread expects there
 * does. Sets *holder if the value has one. The report corrects this by the names of the functions.
 */
static enum perfdata_awaits awaits_of_futex(struct threads *threads, const struct thread *thread,
					    const uint32_t *arguments, uint32_t sp,
					    uint32_t *holder)
{
	uint32_t command = arguments[1] & FUTEX_CMD_MASK, value = arguments[2];

	if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2)
		return PERFDATA_AWAITS_MUTEX;
	if (command == FUTEX_WAIT_REQUEUE_PI)
		return PERFDATA_AWAITS_CONDITION;
	if (value == CONTENDED)
		return arguments[0] - sp < MUSL_FRAMES ? PERFDATA_AWAITS_CONDITION :
							 PERFDATA_AWAITS_MUTEX;
	if (is_bionic_mutex(value)) {
		*holder = value >> 16;
		return PERFDATA_AWAITS_MUTEX;
	}
	if (value & FUTEX_WAITERS && (value & FUTEX_TID_MASK) <= MAX_TID) {
		*holder = (value & FUTEX_TID_MASK) == MUSL_NO_OWNER ? 0 : value & FUTEX_TID_MASK;
		return PERFDATA_AWAITS_MUTEX;
	}
	/* The kernel clears a thread's id when it exits, with a wake-up that is not private. */
	if (!(arguments[1] & FUTEX_PRIVATE_FLAG) && value != (uint32_t)thread->task.tid &&
	    sibling(threads, thread, value)) {
		*holder = value;
		return PERFDATA_AWAITS_JOIN;
	}
	return PERFDATA_AWAITS_CONDITION;
}

static void wait_on_futex(struct threads *threads, struct thread *thread,
			  const struct unwind_regs *regs)
{
	struct wait *wait = &thread->wait;
	uint32_t holder = 0, command = regs->r[1] & FUTEX_CMD_MASK;

	/* The other commands wait only for the kernel's own locks. */
	if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET && command != FUTEX_LOCK_PI &&
	    command != FUTEX_LOCK_PI2 && command != FUTEX_WAIT_REQUEUE_PI)
		return;
	wait->trailer.awaits =
		awaits_of_futex(threads, thread, regs->r, regs->r[UNWIND_SP], &holder);
	wait->trailer.holder = holder && sibling(threads, thread, holder) ? holder : 0;
	wait->inherits_priority = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
	wait->object = (struct perfdata_object){ PERFDATA_OBJECT_FUTEX, regs->r[0] };
}

static void keep_file(struct last_file *kept, const struct waited_file *file)
{
	size_t size = file->object.type == PERFDATA_OBJECT_PATH ? strlen(file->path) + 1 : 0;

	kept->object = file->object;
	if (size > kept->capacity) {
		kept->path = xrealloc(kept->path, size);
		kept->capacity = size;
	}
	if (size)
		memcpy(kept->path, file->path, size);
}

void block_on_file(struct thread *thread, const struct waited_file *file)
{
	thread->file.is_from_source = file->object.type;
	if (!file->object.type)
		return;
	keep_file(&thread->file, file);
	thread->file.asked = 0;
}

/* /proc is asked late, when the descriptor may be another file's. A wrong kind gives that away. */
static void wait_on_file(struct threads *threads, struct thread *thread, uint32_t fd)
{
	struct last_file *file = &thread->file;
	uint64_t now = threads->out->time;

	if (!file->is_from_source &&
	    (!file->asked || file->fd != fd || now - file->asked > FILE_LASTS)) {
		struct waited_file found = threads->machine->waited_file(thread->task.tid, fd);

		/* If it has been closed, it was probably the same file until then. */
		if (found.object.type || !file->asked || file->fd != fd)
			keep_file(file, &found);
		file->fd = fd;
		file->asked = now;
	}
	if (thread->wait.trailer.wait != PERFDATA_WAIT_IO ||
	    file->object.type == PERFDATA_OBJECT_PATH)
		thread->wait.object = file->object;
}

void wait_in_call(struct threads *threads, struct thread *thread, int number,
		  const struct unwind_regs *regs)
{
	struct perfdata_trailer *trailer = &thread->wait.trailer;
	bool on_lock = trailer->wait == PERFDATA_WAIT_LOCK;
	enum file_call kind = file_call_kind(number);

	if (on_lock && (number == SYSCALL_FUTEX || number == SYSCALL_FUTEX_TIME64)) {
		wait_on_futex(threads, thread, regs);
	} else if (kind != NO_FILE_CALL) {
		trailer->awaits = PERFDATA_AWAITS_FILE_LOCK + (kind - FILE_CALL_LOCK);
		wait_on_file(threads, thread, regs->r[0]);
	} else {
		trailer->awaits = awaits_of_syscall(number, on_lock);
	}
}

static uint8_t read_priority(const struct threads *threads, struct thread *thread)
{
	struct proc_stat stat;

	if (thread->priority_read && threads->out->time - thread->priority_read < PRIORITY_LASTS)
		return thread->priority;
	thread->priority_read = threads->out->time;
	if (threads->machine->stat(thread->task.process->pid, thread->task.tid, &stat) &&
	    stat.priority)
		thread->priority = stat.priority;
	return thread->priority;
}

void note_priorities(struct threads *threads, struct thread *woken, struct thread *waker,
		     const struct record *wakeup)
{
	struct wait *wait = &woken->wait;

	if (wakeup->in_interrupt)
		return;
	if (wakeup->priority)
		wait->waker_priority = wakeup->priority;
	else if (waker && wait->trailer.awaits == PERFDATA_AWAITS_MUTEX &&
		 threads->out->time - woken->since >= LEAST_WAIT_FOR_PRIORITY &&
		 read_priority(threads, woken))
		wait->waker_priority = read_priority(threads, waker);
}

/* Other C libraries' mutexes are shorter, and what follows them must not pass for an owner. */
static uint32_t owner_of(const struct nptl_mutex *mutex)
{
	return mutex->word == CONTENDED && mutex->relocks < 256 && mutex->kind < 1024 &&
			       mutex->users - 1 < MAX_TID ?
		       mutex->owner :
		       0;
}

void find_holder(struct threads *threads, struct thread *thread)
{
	struct wait *wait = &thread->wait;
	struct nptl_mutex mutex = {};
	struct thread *holder;

	if (!is_waiting(thread) || wait->trailer.awaits != PERFDATA_AWAITS_MUTEX)
		return;
	threads->machine->read_memory(thread->task.process->pid, wait->object.number, &mutex,
				      sizeof(mutex));
	holder = sibling(threads, thread,
			 wait->inherits_priority ? mutex.word & FUTEX_TID_MASK : owner_of(&mutex));
	holder = holder ?: sibling(threads, thread, wait->trailer.holder);
	if (!holder)
		return;
	wait->trailer.holder = holder->task.tid;
	read_priority(threads, thread);
	if (!wait->has_waker)
		wait->waker_priority = read_priority(threads, holder);
}
