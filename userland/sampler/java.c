// SPDX-License-Identifier: MIT
/*
 * The runtime's record of the thread is in one of the thread's own slots. The others can lead to any
 * memory, so until that slot is known the kernel copies what is read. From then on, the reading is
 * of what the runtime keeps for as long as this thread is in it.
 */
#include "lib/sys/sys.h"
#include "sampler/java.h"
#include "sampler/recording.h"

/* A runtime that has not been recognised in so many samples is looked for only now and then. */
#define EAGER_SEARCHES 1024
#define SEARCH_INTERVAL 64

/* In the list of pages, so that 0 is none. */
#define IS_READABLE 1

static uint32_t slot, nr_searches;

static const void *copied_page(void *context, uint32_t address)
{
	struct java_stack *stack = context;

	if (stack->pages[0] != (address | IS_READABLE))
		stack->pages[0] = address | (copy_own_memory(stack->copy, address, PAGE) == PAGE);
	return stack->pages[0] & IS_READABLE ? stack->copy : NULL;
}

static const void *probed_page(void *context, uint32_t address)
{
	struct java_stack *stack = context;
	uint32_t *known = &stack->pages[address / PAGE % ARRAY_SIZE(stack->pages)];

	if (*known != (address | IS_READABLE))
		*known = address | word_is_readable(address);
	return *known & IS_READABLE ? pointer_to(address) : NULL;
}

static bool is_time_to_search(void)
{
	uint32_t count = fetch_add(&nr_searches, 1);

	return count < EAGER_SEARCHES || !(count % SEARCH_INTERVAL);
}

bool java_read(struct java_stack *stack, const struct unwind_regs *regs, pid_t tid)
{
	struct unwind_java_walk walk = { thread_pointer(), tid, stack->frames, 0,
					 load_acquire(&slot) };
	struct unwind_live live = { .page = walk.slot ? probed_page : copied_page,
				    .context = stack,
				    .regs = regs };
	enum unwind_java found = UNWIND_JAVA_NONE;

	memset(stack->pages, 0, sizeof(stack->pages));
	if (walk.slot || is_time_to_search())
		found = unwind_java(&live, &walk);
	if (found != UNWIND_JAVA_NONE)
		store_release(&slot, walk.slot);
	stack->nr_frames = walk.nr_frames;
	return found != UNWIND_JAVA_TOO_DEEP;
}

static size_t read_memory(const struct dex_bytes *bytes __always_unused, uint32_t address, void *to,
			  size_t size)
{
	return copy_own_memory(to, address, size);
}

static bool write_name(struct java_stack *stack, uint32_t method, struct perfdata_writer *writer)
{
	static const struct dex_bytes memory = { read_memory };
	struct perfdata_label label = { recording.pid, perfdata_java_label(method) };
	typeof(*stack->known) *known =
		&stack->known[(method * 0x9e3779b1u >> 16) % NR_KNOWN_METHODS];

	if (known->method == method && known->recording == recording.id)
		return true;
	if (!java_method_name(&memory, method, stack->name))
		return false;
	perfdata_write(writer, &(struct perfdata_record){ PERFDATA_LABEL, .text = stack->name,
							  .label = &label });
	known->method = method;
	known->recording = recording.id;
	return true;
}

void java_write_names(struct java_stack *stack, struct perfdata_writer *writer)
{
	static uint32_t told;

	for (uint32_t i = 0; i < stack->nr_frames; i++) {
		if (write_name(stack, stack->frames[i].method, writer))
			continue;
		stack->nr_frames = 0;
		recording_note_once(&told, JAVA_IS_UNKNOWN);
	}
}

bool java_was_missed(void)
{
	return nr_searches && !slot;
}
