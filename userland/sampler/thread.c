// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <sys/mman.h>

#include "lib/sys/sys.h"
#include "sampler/program.h"
#include "sampler/thread.h"

#define BELOW_THREAD (SIGNAL_STACK_SIZE + HANDLER_STACK_SIZE)
/* The ids of a 32-bit kernel. Only the pages that are used take memory. */
#define NR_SLOTS 32768
#define NR_RECENT 509
#define MAIN_STACK_SIZE (8u << 20)
/* In a slot: it has had a thread. */
#define GONE ((struct thread *)1)

/* A thread is never unmapped, only used again, so a handler can follow a stale pointer. */
static struct thread *slots[NR_SLOTS], *recent[NR_RECENT], *spare;

struct thread *thread_find(pid_t tid)
{
	struct thread *thread = load_acquire(&slots[tid % NR_SLOTS]);

	return thread > GONE && thread->tid == tid ? thread : NULL;
}

bool thread_was_sampled(pid_t tid)
{
	return load_acquire(&slots[tid % NR_SLOTS]) == GONE;
}

struct thread *thread_self(void)
{
	uintptr_t pointer = thread_pointer();
	struct thread **cached = &recent[pointer % NR_RECENT], *thread = load_acquire(cached);

	if (pointer && thread && thread->pointer == pointer)
		return thread;
	thread = thread_find(sys_gettid());
	if (thread) {
		thread->pointer = pointer;
		store_release(cached, thread);
	}
	return thread;
}

static struct thread *allocate(void)
{
	struct thread *thread = spare;
	char *mapping;

	if (thread) {
		spare = thread->next;
		return thread;
	}
	mapping = sys_map(PAGE + BELOW_THREAD + sizeof(*thread), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_NORESERVE, -1, 0);
	if (!mapping)
		return NULL;
	sys_call(SYS_mprotect, mapping, PAGE, PROT_NONE);
	return (void *)(mapping + PAGE + BELOW_THREAD);
}

struct thread *thread_create(pid_t tid)
{
	struct thread *thread = slots[tid % NR_SLOTS] > GONE ? NULL : allocate();

	if (!thread)
		return NULL;
	thread->tid = tid;
	thread->small_stack.ss_flags = SS_DISABLE;
	store_release(&slots[tid % NR_SLOTS], thread);
	return thread;
}

void thread_change_id(struct thread *thread, pid_t tid)
{
	slots[thread->tid % NR_SLOTS] = NULL;
	thread->tid = tid;
	store_release(&slots[tid % NR_SLOTS], thread);
}

/* Old C libraries only guess at the main thread's. Where there is none, each walk probes instead. */
static void find_stack(struct stack_bounds *stack)
{
	typeof(pthread_getattr_np) *get = CACHED_FUNCTION(pthread_getattr_np, "pthread_getattr_np");
	static struct procmaps_buffer buffer;
	struct perfdata_mapping mapping;
	pthread_attr_t attr[2]; /* as large as any C library's */
	void *bottom;
	size_t size;

	if (sys_gettid() == sys_getpid()) {
		if (procmaps_find(&buffer, (uintptr_t)attr, &mapping) &&
		    !strcmp(mapping.path, "[stack]")) {
			stack->top = mapping.start + mapping.size;
			stack->bottom = stack->top - max_u64(mapping.size, MAIN_STACK_SIZE);
		}
	} else if (get && !get(CACHED_FUNCTION(pthread_self, "pthread_self")(), attr)) {
		if (!CACHED_FUNCTION(pthread_attr_getstack, "pthread_attr_getstack")(attr, &bottom,
										     &size)) {
			stack->bottom = (uintptr_t)bottom;
			stack->top = stack->bottom + size;
		}
		CACHED_FUNCTION(pthread_attr_destroy, "pthread_attr_destroy")(attr);
	}
	stack->readable = stack->top;
}

/*
 * On a signal stack, the kernel's frame needs no valid SP and no spare room, and does not touch
 * pages before the program does. A thread that has one of a fair size keeps it.
 */
void thread_settle(struct thread *thread)
{
	stack_t ours = thread_signal_stack(thread), current;
	struct stack_bounds stack = {};

	find_stack(&stack);
	thread->stack = stack;
	thread->is_adopted = false;
	thread->pointer = thread_pointer();
	store_release(&recent[thread->pointer % NR_RECENT], thread);
	if (!sys_call(SYS_sigaltstack, NULL, &current) && current.ss_flags & SS_DISABLE)
		sys_call(SYS_sigaltstack, &ours, NULL);
}

void thread_destroy(struct thread *thread)
{
	stack_t ours = thread_signal_stack(thread), current;

	store_release(&slots[thread->tid % NR_SLOTS], GONE);
	thread->pointer = 0;
	/* It cannot be taken away from a handler of the program's that is running on it. */
	if (!sys_call(SYS_sigaltstack, NULL, &current) && current.ss_sp == ours.ss_sp &&
	    sys_call(SYS_sigaltstack, &thread->small_stack, NULL))
		return;
	/* This zeroes it, unless the program has locked its memory. */
	if (sys_call(SYS_madvise, ours.ss_sp, BELOW_THREAD + sizeof(*thread), MADV_DONTNEED))
		memset(thread, 0, sizeof(*thread));
	thread->next = spare;
	spare = thread;
}
