// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "lib/elf/image.h"
#include "lib/unwind/chain.h"
#include "timeline/generated.h"
#include "timeline/stacks.h"

#define MAX_USER_FRAMES UNWIND_MAX_LIVE_FRAMES
/* Half of the caches is for the unwinder's rules, which come after its other state. */
#define UNWINDER_STATE (32 << 10)
/* Threads share at most this many histories, so that memory does not grow with their number. */
#define MAX_HISTORIES 32

#define THUMB_SVC 0xdf00
#define ARM_SVC 0xef000000

struct history {
	struct thread *owner;
	uint64_t last_used;
	void *memory;
	struct unwind_history *history;
};

struct stacks {
	struct kernel_names names;
	struct java *java;
	uint32_t stack_size;
	struct unwinder *unwinder;
	struct unwind_teacher *teacher;
	struct history histories[MAX_HISTORIES];
	int nr_histories;
	struct unwind_frame frames[MAX_USER_FRAMES];
	uint64_t callchain[2 + MAX_KERNEL_FRAMES + MAX_USER_FRAMES + UNWIND_MAX_JAVA_FRAMES];
};

struct stacks *stacks_new(struct kernel_names names, struct java *java, uint32_t stack_size,
			  uint32_t cache_size, struct unwind_teacher *teacher)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));
	size_t size = UNWINDER_STATE + cache_size / 2;
	/* A hash table is soon touched all over, and one fault a page costs more than this. */
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		xmalloc_failed(size);
	stacks->nr_histories =
		min_u64(cache_size / 2 / unwind_history_size(MAX_USER_FRAMES), MAX_HISTORIES);
	stacks->names = names;
	stacks->java = java;
	stacks->teacher = teacher;
	stacks->stack_size = stack_size;
	stacks->unwinder = unwind_init(memory, size);
	return stacks;
}

void stacks_forget_thread(struct thread *thread)
{
	if (!thread->history)
		return;
	thread->history->owner = NULL;
	thread->history->last_used = 0;
	thread->history = NULL;
}

static struct unwind_history *history_of(struct stacks *stacks, struct thread *thread)
{
	struct history *all = stacks->histories, *oldest = all;
	size_t size;

	if (!thread->history) {
		for (int i = 1; i < stacks->nr_histories; i++)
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
	thread->history->last_used = stacks->names.out->time;
	return thread->history->history;
}

void stacks_inherit(struct stacks *stacks, struct thread *child, struct thread *parent)
{
	const struct unwind_history *from;

	if (!parent->history)
		return;
	from = history_of(stacks, parent);
	unwind_history_inherit(history_of(stacks, child), from, parent->task.process->layout,
			       child->task.process->layout);
}

static bool find_code(void *process, uint32_t address, struct unwind_mapping *mapping)
{
	const struct map *map = maps_find(&((struct process *)process)->maps, address);

	return map && map->object &&
	       elf_image_find(map->object, map->start, map->offset, address, mapping);
}

int sampled_syscall(const struct thread *thread, const struct sample *sample)
{
	uint32_t at = sample->regs.r[UNWIND_PC] - sizeof(uint32_t), before;
	struct unwind_mapping mapping;

	if (!sample->regs.known || !find_code(thread->task.process, at, &mapping))
		return -1;
	for (uint32_t i = 0; i < mapping.image->nr_segments; i++) {
		const struct unwind_range *code = &mapping.image->segments[i];
		uint64_t offset = at - mapping.bias - code->start;

		if (offset + sizeof(before) > code->size)
			continue;
		memcpy(&before, (const char *)code->bytes + offset, sizeof(before));
		if (before == ARM_SVC || before >> 16 == THUMB_SVC)
			return sample->regs.r[7];
	}
	return -1;
}

static struct unwind_result finish_walk(struct stacks *stacks, struct unwind_request *request,
					pid_t pid, const struct source_walk *walk)
{
	struct unwind_miss miss = { pid, walk->epoch, walk->outcome, .request = request };

	memcpy(stacks->frames, walk->frames, walk->nr_frames * sizeof(*walk->frames));
	request->stacks = walk->stacks;
	request->nr_stacks = walk->nr_stacks;
	request->progress = &walk->outcome->progress;
	request->java_frames = walk->java_frames;
	request->nr_java_frames = walk->nr_java_frames;
	miss.result = unwind(stacks->unwinder, request);
	unwind_teach(stacks->teacher, stacks->unwinder, &miss);
	return miss.result;
}

static struct unwind_result unwind_sample(struct stacks *stacks, struct thread *thread,
					  const struct sample *sample)
{
	struct process *process = thread->task.process;
	struct unwind_space space = { process->layout, find_code, process };
	struct unwind_request request = {
		.space = &space,
		.regs = &sample->regs,
		.stacks = &sample->stack,
		.nr_stacks = 1,
		.max_frames = MAX_USER_FRAMES,
		.frames = stacks->frames,
		.dump_limit = stacks->stack_size,
		.generated = generated_code_of(stacks->java->machine),
	};

	if (sample->walk)
		return finish_walk(stacks, &request, process->pid, sample->walk);
	request.history = history_of(stacks, thread);
	return unwind(stacks->unwinder, &request);
}

static void append_frames(struct stacks *stacks, struct stack *stack,
			  const struct unwind_frame *frames, uint32_t count)
{
	stacks->callchain[stack->callchain.nr] = PERF_CONTEXT_USER;
	stack->callchain.nr += 1 + count;
	stack->callchain.frames = frames;
	stack->callchain.nr_frames = count;
}

static void add_user_frames(struct stacks *stacks, struct stack *stack, struct thread *thread,
			    const struct sample *sample)
{
	const struct source_walk *walk = sample->walk;
	struct unwind_result result;

	if (walk && walk->verdict <= UNWIND_LIVE_FULL) {
		append_frames(stacks, stack, walk->frames, walk->nr_frames);
		stack->stop =
			walk->verdict == UNWIND_LIVE_WHOLE ? UNWIND_WHOLE : UNWIND_DEPTH_LIMIT;
		return;
	}
	result = unwind_sample(stacks, thread, sample);
	append_frames(stacks, stack, stacks->frames, result.nr_frames);
	stack->stop = result.stop;
	stack->completed = result.nr_borrowed;
}

static void add_java_frames(struct stacks *stacks, struct stack *stack,
			    const struct process *process, const struct source_walk *walk)
{
	struct callchain *callchain = &stack->callchain;

	stacks->java->nr_samples += !walk->skipped;
	stacks->java->nr_recognised += walk->java != UNWIND_JAVA_NONE;
	if (walk->java == UNWIND_JAVA_TOO_DEEP)
		stack->stop = UNWIND_DEPTH_LIMIT;
	if (!walk->nr_java_frames)
		return;
	callchain->nr -= callchain->nr_frames;
	callchain->nr += java_merge(stacks->java, process, walk, callchain, !stack->stop,
				    stacks->callchain + callchain->nr);
	callchain->nr_frames = 0;
}

/*
 * ARMv5 enables interrupts before it switches the address space, so a sample at the end of a
 * switch may hold the previous process's memory. The thread has not moved since it began to wait.
 */
static bool add_frames_of_last_wait(struct stacks *stacks, struct stack *stack,
				    const struct thread *thread, const struct unwind_regs *regs)
{
	const uint64_t *callchain = thread->wait.copy;
	uint32_t user = 0, nr = thread->last_wait.nr;

	if (regs->r[UNWIND_PC] != thread->last_wait.pc ||
	    regs->r[UNWIND_SP] != thread->last_wait.sp)
		return false;
	while (user < nr && callchain[user] != PERF_CONTEXT_USER)
		user++;
	if (user == nr)
		return false;
	memcpy(stacks->callchain + stack->callchain.nr, callchain + user,
	       (nr - user) * sizeof(*callchain));
	stack->callchain.nr += nr - user;
	stack->stop = thread->last_wait.stop;
	return true;
}

/* For when the kernel's frames do not say so: an old kernel's walk ends in assembly. */
static bool is_in_exec(struct thread *thread, const struct sample *sample, bool in_kernel)
{
	if (!in_kernel || sample->stack.size || sample->walk)
		thread->renamed = false;
	return thread->renamed;
}

/* The source has no dumps: it gives the PC, and then what the kernel took for return addresses. */
static void add_kernels_chain(struct stacks *stacks, struct stack *stack, struct thread *thread,
			      const struct sample *sample, const struct kernel_frames *kernel)
{
	struct unwind_space space = { thread->task.process->layout, find_code,
				      thread->task.process };
	const record_u64 *chain;
	uint32_t nr = min_u64(sample_frames(sample, PERF_CONTEXT_USER, &chain), MAX_USER_FRAMES);

	if (chain > sample->callchain && chain[-1] == (uint64_t)PERF_CONTEXT_USER)
		stack->stop = PERFDATA_STOP_NO_DUMP;
	if (is_in_exec(thread, sample, kernel->nr) || !nr)
		return;
	for (uint32_t i = 0; i < nr; i++)
		stacks->frames[i] = (struct unwind_frame){ .pc = chain[i], .sp = !i };
	nr = unwind_check_chain(stacks->unwinder, &space, stacks->frames,
				kernel->ends_switch ? 1 : nr);
	append_frames(stacks, stack, stacks->frames, nr);
}

struct stack make_stack(struct stacks *stacks, struct thread *thread, const struct sample *sample)
{
	uint64_t *callchain = stacks->callchain;
	struct kernel_frames kernel = take_kernel_frames(&stacks->names, sample, callchain);
	struct stack no_user = { { callchain, kernel.nr, NULL, 0 },
				 UNWIND_WHOLE,
				 false,
				 kernel.relays_wakeup,
				 kernel.reason };
	struct stack stack = no_user;

	if (thread && !stacks->stack_size && !sample->regs.known)
		add_kernels_chain(stacks, &stack, thread, sample, &kernel);
	/* A kernel thread on its way to its first exec has registers, but nothing in them. */
	if (thread && sample->regs.known && sample->regs.r[UNWIND_SP] &&
	    !is_in_exec(thread, sample, kernel.nr) &&
	    !(kernel.ends_switch && add_frames_of_last_wait(stacks, &stack, thread, &sample->regs)))
		add_user_frames(stacks, &stack, thread, sample);
	if (thread && thread->task.process->runs_java && sample->walk)
		add_java_frames(stacks, &stack, thread->task.process, sample->walk);
	/* Once the memory is gone, the registers are those of a program that no longer exists. */
	return kernel.drops_user_space && stack.stop != UNWIND_WHOLE ? no_user : stack;
}
