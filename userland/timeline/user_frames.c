// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "timeline/kernel_frames.h"
#include "timeline/user_frames.h"
#include "timeline/tasks.h"

#define UNWINDER_MEMORY (1056 << 10)
/* Threads share this many histories, so that memory does not grow with their number. */
#define NR_HISTORIES 32

struct history {
	struct thread *owner;
	uint64_t last_used;
	void *memory;
	struct unwind_history *history;
};

struct stacks {
	struct unwinder *unwinder;
	struct history histories[NR_HISTORIES];
	struct unwind_frame frames[MAX_USER_FRAMES];
	uint64_t callchain[2 + MAX_KERNEL_FRAMES + MAX_USER_FRAMES];
};

void stacks_init(struct recorder *recorder)
{
	/* A hash table is soon touched all over, and one fault a page costs more than this. */
	void *memory = mmap(NULL, UNWINDER_MEMORY, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		xmalloc_failed(UNWINDER_MEMORY);
	recorder->stacks = xcalloc(1, sizeof(*recorder->stacks));
	recorder->stacks->unwinder = unwind_init(memory, UNWINDER_MEMORY);
}

void stacks_forget_thread(struct thread *thread)
{
	if (!thread->history)
		return;
	thread->history->owner = NULL;
	thread->history->last_used = 0;
	thread->history = NULL;
}

static struct unwind_history *history_of(struct recorder *recorder, struct thread *thread)
{
	struct history *all = recorder->stacks->histories, *oldest = all;
	size_t size;

	if (!thread->history) {
		for (int i = 1; i < NR_HISTORIES; i++)
			if (all[i].last_used < oldest->last_used)
				oldest = &all[i];
		if (oldest->owner)
			stacks_forget_thread(oldest->owner);
		size = unwind_history_size(MAX_USER_FRAMES);
		oldest->memory = oldest->memory ?: xmalloc(size);
		oldest->history = unwind_history_init(oldest->memory, size);
		oldest->owner = thread;
		thread->history = oldest;
	}
	thread->history->last_used = recorder->time;
	return thread->history->history;
}

void stacks_inherit(struct recorder *recorder, struct thread *child, struct thread *parent)
{
	const struct unwind_history *from;

	if (!parent->history)
		return;
	from = history_of(recorder, parent);
	unwind_history_inherit(history_of(recorder, child), from, parent->process->space.id,
			       child->process->space.id);
}

/* A return address is stored minus 1. This loop is a tenth of the cost of a deep sample. */
static void store_frames(uint64_t *entry, const struct unwind_frame *frame, uint32_t count)
{
#pragma GCC unroll 4
	for (const uint64_t *end = entry + count; entry != end; frame++)
		*entry++ = (unwind_frame_address(frame) | unwind_frame_is_exact(frame)) - 1;
}

/* Every source that takes a dump asks for the same size. */
static uint32_t dump_limit(const struct plan *plan)
{
	for (unsigned int i = 0; i < plan->nr_sources; i++)
		if (plan->sources[i].attr.sample_stack_user)
			return plan->sources[i].attr.sample_stack_user;
	return 0;
}

static void add_user_frames(struct recorder *recorder, struct stack *stack, struct thread *thread,
			    const struct sample *sample)
{
	struct stacks *stacks = recorder->stacks;
	struct unwind_request request = {
		.space = &thread->process->space,
		.regs = &sample->regs,
		.stacks = &sample->stack,
		.nr_stacks = 1,
		.max_frames = MAX_USER_FRAMES,
		.frames = stacks->frames,
		.history = history_of(recorder, thread),
		.dump_limit = dump_limit(recorder->plan),
	};
	struct unwind_result result = unwind(stacks->unwinder, &request);
	uint64_t *entry = stacks->callchain + stack->nr;

	if (result.stop != UNWIND_WHOLE && catch_up_on_mappings(recorder, thread))
		result = unwind(stacks->unwinder, &request);

	*entry++ = PERF_CONTEXT_USER;
	store_frames(entry, stacks->frames, result.nr_frames);
	stack->nr += 1 + result.nr_frames;
	stack->stop = result.stop;
	recorder->completed += result.nr_borrowed != 0;
}

/* For when the kernel's frames do not say so: an old kernel's walk ends in assembly. */
static bool is_in_exec(struct thread *thread, const struct sample *sample, bool in_kernel)
{
	if (!in_kernel || sample->stack.size)
		thread->renamed = false;
	return thread->renamed;
}

struct stack make_stack(struct recorder *recorder, struct thread *thread,
			const struct sample *sample)
{
	uint64_t *callchain = recorder->stacks->callchain;
	struct kernel_frames kernel = take_kernel_frames(recorder, sample, callchain);
	struct stack no_user = { callchain, kernel.nr, UNWIND_WHOLE, kernel.reason },
		     stack = no_user;

	/* A kernel thread on its way to its first exec has registers, but nothing in them. */
	if (thread && sample->regs.known && sample->regs.r[UNWIND_SP] &&
	    !is_in_exec(thread, sample, kernel.nr))
		add_user_frames(recorder, &stack, thread, sample);
	/* Once the memory is gone, the registers are those of a program that no longer exists. */
	return kernel.drops_user_space && stack.stop != UNWIND_WHOLE ? no_user : stack;
}
