// SPDX-License-Identifier: GPL-2.0
#include "capture/snapshot.h"
#include "lib/procfs/procfs.h"

#define MAX_FRAMES 64
#define STACK_SIZE (16 << 10)

static uint64_t callchain[MAX_FRAMES], stack[STACK_SIZE / sizeof(uint64_t)];

static void add_frame(struct kallsyms *kallsyms, struct sample *sample, const char *name,
		      uint32_t offset)
{
	struct kernel_symbol *symbol = kallsyms_named(kallsyms, name);

	if (symbol && offset < symbol->size && sample->nr < MAX_FRAMES)
		callchain[sample->nr++] = symbol->start + offset;
}

/* Each line is "[<address>] name+0xoffset/0xsize"; newer kernels hide the address. */
static void read_kernel_frames(struct thread_id id, struct kallsyms *kallsyms,
			       struct sample *sample)
{
	char *text = read_text("/proc/%d/task/%d/stack", id.pid, id.tid);

	callchain[sample->nr++] = PERF_CONTEXT_KERNEL;
	for (char *name = text, *plus; name && (name = strstr(name, "] ")); name = plus + 1) {
		plus = strchr(name, '+');
		if (!plus)
			break;
		*plus = '\0';
		add_frame(kallsyms, sample, name + 2, strtoul(plus + 1, NULL, 16));
	}
	free(text);
	if (sample->nr > 1)
		return;

	/* On SMP, ARM walks no other thread's stack, but it still names one function. */
	text = read_text("/proc/%d/task/%d/wchan", id.pid, id.tid);
	if (text)
		add_frame(kallsyms, sample, text, 0);
	free(text);
}

static void read_user_state(struct thread_id id, const struct proc_stat *stat,
			    struct sample *sample)
{
	struct unwind_regs *regs = &sample->regs;

	regs->r[UNWIND_SP] = stat->sp;
	regs->r[UNWIND_PC] = stat->pc;
	regs->known = UNWIND_KNOWN(UNWIND_SP) | UNWIND_KNOWN(UNWIND_PC);
	proc_syscall(id.pid, id.tid, regs);
	sample->stack = (struct unwind_range){ stack, regs->r[UNWIND_SP], 0 };
	sample->stack.size = proc_read_memory(id.tid, sample->stack.start, stack, sizeof(stack));
}

bool snapshot_thread(struct thread_id id, struct kallsyms *kallsyms, struct record *record)
{
	struct proc_stat stat;

	*record = (struct record){ RECORD_FOUND_RUNNABLE, .stamp = { .pid = id.pid, .tid = id.tid },
				   .sample.callchain = callchain };
	if (!proc_stat(id.pid, id.tid, &stat))
		return false;
	/* It may be on a CPU or waiting for one: its first switch will tell. */
	if (stat.state == 'R')
		return true;
	record->type = RECORD_FOUND_WAITING;
	read_kernel_frames(id, kallsyms, &record->sample);
	if (!stat.is_kernel_thread)
		read_user_state(id, &stat, &record->sample);
	return true;
}
