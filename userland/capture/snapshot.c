// SPDX-License-Identifier: GPL-2.0
#include "capture/snapshot.h"
#include "timeline/waits.h"

#define MAX_FRAMES 64
#define STACK_SIZE (16 << 10)

static void add_frame(struct recorder *recorder, struct sample *sample, uint64_t *callchain,
		      const char *name, uint32_t offset)
{
	struct kernel_symbol *symbol = kallsyms_named(&recorder->kallsyms, name);

	if (symbol && offset < symbol->size && sample->nr < MAX_FRAMES)
		callchain[sample->nr++] = symbol->start + offset;
}

/* Each line is "[<address>] name+0xoffset/0xsize"; newer kernels hide the address. */
static void read_kernel_frames(struct recorder *recorder, const struct thread *thread,
			       struct sample *sample, uint64_t *callchain)
{
	char *text = read_text("/proc/%d/task/%d/stack", thread->process->pid, thread->tid);

	callchain[sample->nr++] = PERF_CONTEXT_KERNEL;
	for (char *name = text, *plus; name && (name = strstr(name, "] ")); name = plus + 1) {
		plus = strchr(name, '+');
		if (!plus)
			break;
		*plus = '\0';
		add_frame(recorder, sample, callchain, name + 2, strtoul(plus + 1, NULL, 16));
	}
	free(text);
	if (sample->nr > 1)
		return;

	/* On SMP, ARM walks no other thread's stack, but it still names one function. */
	text = read_text("/proc/%d/task/%d/wchan", thread->process->pid, thread->tid);
	if (text)
		add_frame(recorder, sample, callchain, text, 0);
	free(text);
}

static int read_user_state(const struct thread *thread, const struct proc_stat *stat,
			   struct sample *sample, void *stack)
{
	struct unwind_regs *regs = &sample->regs;
	int syscall;

	regs->r[UNWIND_SP] = stat->sp;
	regs->r[UNWIND_PC] = stat->pc;
	syscall = proc_syscall(thread->process->pid, thread->tid, regs);
	regs->known |= UNWIND_KNOWN(UNWIND_SP) | UNWIND_KNOWN(UNWIND_PC);
	if (syscall >= 0) {
		regs->r[7] = syscall;
		regs->known |= UNWIND_KNOWN(7);
	}
	sample->stack = (struct unwind_range){ stack, regs->r[UNWIND_SP],
					       proc_read_memory(thread->tid, regs->r[UNWIND_SP],
								stack, STACK_SIZE) };
	return syscall;
}

void snapshot_wait(struct recorder *recorder, struct thread *thread)
{
	uint64_t callchain[MAX_FRAMES], stack[STACK_SIZE / sizeof(uint64_t)];
	struct sample sample = { .callchain = callchain };
	struct proc_stat stat;
	int syscall = -1;

	if (!proc_stat(thread->process->pid, thread->tid, &stat))
		return;
	/* It may be on a CPU or waiting for one: its first switch will tell. */
	if (stat.state == 'R') {
		thread->wait.trailer.wait = PERFDATA_WAIT_RUNNABLE;
		return;
	}
	read_kernel_frames(recorder, thread, &sample, callchain);
	if (!stat.is_kernel_thread)
		syscall = read_user_state(thread, &stat, &sample, stack);

	wait_sampled(recorder, thread, &sample, syscall);
	if (!stat.is_kernel_thread && !sample.regs.r[UNWIND_SP])
		thread->wait.trailer.stop = PERFDATA_STOP_NO_REGISTERS;
}
