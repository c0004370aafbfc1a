// SPDX-License-Identifier: GPL-2.0
/*
 * A plugin for "qemu-arm -singlestep" that unwinds before every instruction and compares the
 * result with a shadow call stack. Arguments:
 *
 *   out=FILE   where the counts go
 *   cpsr=1     tell the unwinder the CPSR, as a signal handler can and perf does not
 *   live=1     with cpsr=1: walk each sample as the module does too, and count the differences
 *   dump=N     give it only N bytes of stack
 *   period=N   check one instruction in N, chosen by a fixed pseudo-random sequence
 *   memo=0     unwind again even where the callers, SP and LR have been seen before
 *   show=N     print both stacks the first time that the frame at this file address is to blame,
 *              or with N=1, the first time that any frame is wrong
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agreement.h"
#include "layout.h"
#include "qemu.h"
#include "shadow.h"
#include "tally.h"

enum {
	ARM_BRK = 45,
	ARM_MUNMAP = 91,
	ARM_MPROTECT = 125,
	ARM_SIGALTSTACK = 186,
	ARM_MMAP2 = 192
};

#define CPSR_THUMB 0x20
#define HELPER_PAGE 0xffff0000u
#define MAX_CPU_OBJECT_WORDS 16384
#define CACHE_BYTES ((4u << 20) + UNWIND_MIN_MEMORY)
#define NR_MEMOS (1u << 18)

struct instruction {
	uint32_t pc, size;
	struct effects effects;
	struct tally_site *site;
};

struct thread {
	const uint32_t *regs;
	struct unwind_history *history;
	struct shadow shadow;
	struct unwind_range unmapped; /* by the system call in progress */
	uint32_t gap_depth; /* frames from here in have been left out of a stack */
	struct shadow_frame truth[SHADOW_MAX_DEPTH];
	struct unwind_frame frames[SHADOW_MAX_DEPTH + 2];
};

/* An instruction run again with the same callers, SP and LR is counted without unwinding. */
struct memo {
	uint64_t key;
	struct verdict verdict;
};

int qemu_plugin_version = 1;

static struct {
	const char *out;
	uint32_t cpsr, live, dump, period, memo, show;
} options = { .dump = UINT32_MAX, .period = 1, .memo = 1 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct unwinder *unwinder;
static struct memo memos[NR_MEMOS];
static pid_t first_process;
static __thread struct thread *self;

/* The register file's place in the CPU object: at the first instruction, only r15 holds the PC. */
static const uint32_t *find_registers(unsigned int cpu, uint32_t pc)
{
	const uint32_t *object = qemu_get_cpu((int)cpu);
	static size_t offset;

	for (size_t i = 15; !offset && i < MAX_CPU_OBJECT_WORDS; i++)
		if (object[i] == pc && object[i - 2] && !object[i - 1] && !object[i - 3])
			offset = i - 15;
	if (!offset)
		errx(1, "oracle: cannot find the registers in this QEMU");
	return object + offset;
}

static struct thread *new_thread(unsigned int cpu, uint32_t pc)
{
	size_t size = unwind_history_size(SHADOW_MAX_DEPTH);
	struct thread *thread = calloc(1, sizeof(*thread));

	if (!thread)
		err(1, "oracle");
	thread->regs = find_registers(cpu, pc);
	thread->shadow.stack.frames = thread->truth;
	thread->history = unwind_history_init(malloc(size), size);
	return thread;
}

/* The stack that the thread is on, and the one that it left for an alternate signal stack. */
static uint32_t find_stacks(struct unwind_range *stacks)
{
	stacks[0] = layout_stack(self->regs[UNWIND_SP], options.dump);
	for (uint32_t i = 0; i < self->shadow.stack.depth && options.dump == UINT32_MAX; i++) {
		if (self->truth[i].interrupted) {
			stacks[1] = layout_stack(self->truth[i].sp, options.dump);
			return 2;
		}
	}
	return 1;
}

static void show_frame(const char *title, uint32_t address, uint32_t sp)
{
	const char *file = layout_name(&address);

	fprintf(stderr, "%s %8x  sp %8x  %s\n", title, address, sp, file);
}

static void show(const struct unwind_result *result, const struct verdict *verdict)
{
	uint32_t address = verdict->address;

	layout_name(&address);
	if ((options.show == 1 ? !verdict->wrong : address != options.show) ||
	    verdict->outside_gap || (!verdict->wrong && verdict->stop == UNWIND_WHOLE))
		return;
	options.show = 0;
	for (uint32_t i = 0; i < result->nr_frames; i++)
		show_frame("found", unwind_frame_address(&self->frames[i]),
			   unwind_frame_sp(&self->frames[i]));
	fprintf(stderr, "%s\n", unwind_stop_name(result->stop));
	for (uint32_t i = self->shadow.stack.depth; i--;)
		show_frame(" true", self->truth[i].address, self->truth[i].sp);
}

static struct verdict check(uint32_t pc)
{
	struct unwind_regs regs = { .known = UNWIND_KNOWN_R0_R15 };
	struct unwind_range stacks[2];
	struct unwind_request request = {
		.space = &layout_space,
		.regs = &regs,
		.stacks = stacks,
		.nr_stacks = find_stacks(stacks),
		.max_frames = SHADOW_MAX_DEPTH + 2,
		.frames = self->frames,
		.history = options.live ? NULL : self->history,
	};
	struct unwind_result result;
	struct verdict verdict;

	memcpy(regs.r, self->regs, UNWIND_PC * sizeof(regs.r[0]));
	regs.r[UNWIND_PC] = pc;
	if (options.cpsr) {
		regs.r[UNWIND_CPSR] = cpsr_read(self->regs);
		regs.known |= UNWIND_KNOWN(UNWIND_CPSR);
	}
	result = unwind(unwinder, &request);
	if (options.live)
		agreement_check(unwinder, &request, &result);
	verdict = judge(&self->shadow.stack, self->frames, &result);
	if (options.show)
		show(&result, &verdict);
	return verdict;
}

static struct verdict check_once(uint32_t pc)
{
	uint32_t depth = self->shadow.stack.depth;
	uint64_t key = depth ? self->truth[depth - 1].hash : 1;
	struct memo *memo;

	key = (key ^ pc ^ (uint64_t)self->regs[UNWIND_LR] << 32) * 0x9e3779b97f4a7c15u;
	key = (key ^ key >> 32 ^ self->regs[UNWIND_SP]) * 0x9e3779b97f4a7c15u;
	memo = &memos[(key >> 40) % NR_MEMOS];
	if (memo->key != key)
		*memo = (struct memo){ key, check(pc) };
	return memo->verdict;
}

static bool is_sampled(void)
{
	static __thread uint64_t state = 1;

	state = state * 6364136223846793005u + 1442695040888963407u;
	return options.period == 1 || (uint32_t)(state >> 32) % options.period == 0;
}

static void add_verdict(const struct instruction *insn)
{
	const struct call_stack *stack = &self->shadow.stack;
	struct verdict verdict =
		options.period == 1 && options.memo ? check_once(insn->pc) : check(insn->pc);

	tally_add(insn->site, verdict, stack->depth ? self->truth[0].sp - self->regs[SP] : 0);
	if (verdict.outside_gap > self->gap_depth)
		self->gap_depth = verdict.outside_gap;
}

static void before_instruction(unsigned int cpu, void *data)
{
	struct instruction *insn = data;
	struct shadow *shadow;
	uint32_t depth, jumps;
	bool sampled = is_sampled(), settled;

	if (!self || !insn->site) {
		pthread_mutex_lock(&lock);
		self = self ?: new_thread(cpu, insn->pc);
		if (insn->pc < HELPER_PAGE)
			insn->effects =
				classify(insn->pc, insn->size, cpsr_read(self->regs) & CPSR_THUMB);
		insn->site = tally_site(insn->pc);
		pthread_mutex_unlock(&lock);
	}
	shadow = &self->shadow;
	depth = shadow->stack.depth;
	jumps = shadow->nr_long_jumps;
	shadow_step(shadow, self->regs, insn->pc, insn->size, &insn->effects);
	settled = self->gap_depth &&
		  (jumps != shadow->nr_long_jumps || shadow->stack.depth <= self->gap_depth);
	if (!sampled && !settled && shadow->stack.depth <= depth)
		return;
	pthread_mutex_lock(&lock);
	layout_trampoline(shadow->trampoline);
	if (shadow->stack.depth == depth + 1)
		tally_call(insn->site, self->truth[depth].address);
	if (settled) {
		tally_settle_gaps(jumps != shadow->nr_long_jumps ? shadow->landing_depth :
								   UINT32_MAX);
		self->gap_depth = 0;
	}
	if (sampled && shadow_is_known(shadow))
		add_verdict(insn);
	else if (sampled)
		tally_unjudged();
	pthread_mutex_unlock(&lock);
}

static void translated(uint64_t id, struct qemu_plugin_tb *block)
{
	const struct qemu_plugin_insn *first = qemu_plugin_tb_get_insn(block, 0);
	struct instruction *insn = calloc(1, sizeof(*insn));

	(void)id;
	if (!insn)
		err(1, "oracle");
	/* Registers are in memory only between blocks. */
	if (qemu_plugin_tb_n_insns(block) != 1)
		errx(1, "oracle: qemu-arm needs -singlestep");
	insn->pc = qemu_plugin_insn_vaddr(first);
	insn->size = qemu_plugin_insn_size(first);
	qemu_plugin_register_vcpu_tb_exec_cb(block, before_instruction, 0, insn);
}

static void system_call(uint64_t id, unsigned int cpu, int64_t number, uint64_t a0, uint64_t a1,
			uint64_t a2, uint64_t a3, uint64_t a4, uint64_t a5, uint64_t a6,
			uint64_t a7)
{
	(void)id;
	(void)cpu;
	(void)a2;
	(void)a3;
	(void)a4;
	(void)a5;
	(void)a6;
	(void)a7;
	shadow_system_call(&self->shadow, number, a0, a1);
	if (number == ARM_SIGALTSTACK && a0) {
		const uint32_t *stack = guest_memory(a0);

		agreement_alternate_stack(stack[0], stack[2]);
	}
	self->unmapped = (struct unwind_range){ NULL, a0, number == ARM_MUNMAP ? a1 : 0 };
}

static void system_call_done(uint64_t id, unsigned int cpu, int64_t number, int64_t result)
{
	(void)id;
	(void)cpu;
	(void)result;
	if (number != ARM_BRK && number != ARM_MUNMAP && number != ARM_MPROTECT &&
	    number != ARM_MMAP2)
		return;
	pthread_mutex_lock(&lock);
	agreement_remap(self->unmapped.start, self->unmapped.size);
	layout_changed(self->unmapped.start, self->unmapped.size);
	pthread_mutex_unlock(&lock);
}

static void finished(uint64_t id, void *data)
{
	(void)id;
	(void)data;
	if (getpid() == first_process)
		tally_write(options.out);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	(void)info;
	for (int i = 0; i < argc; i++) {
		if (!strncmp(argv[i], "out=", 4))
			options.out = strdup(argv[i] + 4);
		else if (sscanf(argv[i], "cpsr=%u", &options.cpsr) != 1 &&
			 sscanf(argv[i], "live=%u", &options.live) != 1 &&
			 sscanf(argv[i], "dump=%u", &options.dump) != 1 &&
			 sscanf(argv[i], "memo=%u", &options.memo) != 1 &&
			 sscanf(argv[i], "show=%u", &options.show) != 1 &&
			 sscanf(argv[i], "period=%u", &options.period) != 1)
			errx(1, "oracle: unknown argument %s", argv[i]);
	}
	if (!options.out || !options.period)
		errx(1, "oracle: needs out=FILE, and a period above 0");
	first_process = getpid();
	unwinder = unwind_init(calloc(1, CACHE_BYTES), CACHE_BYTES);
	qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
	qemu_plugin_register_vcpu_syscall_cb(id, system_call);
	qemu_plugin_register_vcpu_syscall_ret_cb(id, system_call_done);
	qemu_plugin_register_atexit_cb(id, finished, NULL);
	return !unwinder;
}
