// SPDX-License-Identifier: GPL-2.0
/* Times the unwinder on this program's own stack. With ICOUNT=1, a nanosecond is an instruction. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>
#include <ucontext.h>

#include "../bench/chain.h"
#include "fixture.h"

#define ROUNDS 1000

static struct unwind_image image = { .id = 1, .nr_segments = 1 };
static uintptr_t stack_top;

static void measure(const char *title, struct fixture *fixture, int rounds)
{
	struct unwind_result result = { 0 };
	uint64_t start = nanoseconds(CLOCK_THREAD_CPUTIME_ID), spent;

	for (int i = 0; i < rounds; i++)
		result = fixture_unwind(fixture);
	spent = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start;
	printf("| %s | %.1f |\n", title, (double)spent / rounds / result.nr_frames);
	if (result.stop != UNWIND_WHOLE || result.nr_frames < 100) {
		fprintf(stderr, "the walk ended early: %s\n", unwind_stop_name(result.stop));
		exit(1);
	}
}

static void measure_all(void)
{
	ucontext_t context;
	const mcontext_t *now = &context.uc_mcontext;
	struct fixture *fixture;

	getcontext(&context);
	fixture = fixture_new(&image, (struct unwind_range){ (void *)now->arm_sp, now->arm_sp,
							     stack_top - now->arm_sp });
	fixture_start(fixture, now->arm_pc, now->arm_sp, 0);
	fixture->regs.r[7] = now->arm_r7;
	fixture->regs.r[11] = now->arm_fp;
	measure("first walk, page faults of the cache included", fixture, 1);
	measure("warm cache", fixture, ROUNDS);
	fixture->request.history = fixture->history;
	measure("warm, with a history of the same stack", fixture, ROUNDS);
	fixture_free(fixture);
}

int main(int argc, char **argv)
{
	const Elf32_Phdr *segment = (const void *)getauxval(AT_PHDR);

	/* Static, and described without its tables, so that every rule comes from the code. */
	while (segment->p_type != PT_LOAD)
		segment++;
	image.segments[0] = (struct unwind_range){ (void *)segment->p_vaddr, segment->p_vaddr,
						   segment->p_filesz };
	image.entry = getauxval(AT_ENTRY);
	stack_top = (uintptr_t)argv;
	call_chain(CHAIN_LENGTH, measure_all);
	return argc != 1;
}
