// SPDX-License-Identifier: MIT
#include "sampler/walker.h"

#define FRAMES_PER_ROUND 16

/* Fills in the registers that a caller's rule can use, and the address just after. */
static inline __attribute__((always_inline)) void capture_regs(struct unwind_regs *regs)
{
	uint32_t here;

	__asm__ volatile("str r7, [%1, #28]\n\t"
			 "mov %0, r11\n\t"
			 "str %0, [%1, #44]\n\t"
			 "mov %0, sp\n\t"
			 "str %0, [%1, #52]\n\t"
			 "adr %0, 1f\n\t"
			 ".balign 4\n"
			 "1:"
			 : "=&l"(here)
			 : "l"(regs->r)
			 : "memory");
	regs->r[UNWIND_LR] = 0;
	regs->r[UNWIND_PC] = here;
#ifdef __thumb__
	regs->r[UNWIND_CPSR] = 0x30;
#else
	regs->r[UNWIND_CPSR] = 0x10;
#endif
	regs->known = UNWIND_KNOWN(7) | UNWIND_KNOWN(11) | UNWIND_KNOWN(UNWIND_SP) |
		      UNWIND_KNOWN(UNWIND_PC) | UNWIND_KNOWN(UNWIND_CPSR);
}

static void copy_addresses(void **addresses, const struct unwind_frame *frames, int count)
{
	for (; count >= FRAMES_PER_ROUND;
	     count -= FRAMES_PER_ROUND, addresses += FRAMES_PER_ROUND, frames += FRAMES_PER_ROUND)
#pragma GCC unroll 16
		for (int i = 0; i < FRAMES_PER_ROUND; i++)
			addresses[i] = (void *)(uintptr_t)unwind_frame_address(&frames[i]);
	while (count-- > 0)
		addresses[count] = (void *)(uintptr_t)unwind_frame_address(&frames[count]);
}

int armstack_backtrace(const void *ucontext, void **addresses, int max, const char **stop)
{
	int own_frames = !ucontext, count;
	struct walker *walker = walker_claim();
	struct unwind_result result;
	struct unwind_regs regs;

	if (!walker) {
		if (stop)
			*stop = "busy";
		return 0;
	}
	if (max < 0)
		max = 0;
	if (max > ARMSTACK_MAX_DEPTH - own_frames)
		max = ARMSTACK_MAX_DEPTH - own_frames;
	if (ucontext)
		regs_from_context(&regs, ucontext);
	else
		capture_regs(&regs);

	result = walker_walk(walker, &regs, NULL, max + own_frames, 0);
	count = (int)result.nr_frames - own_frames;
	if (count > max)
		count = max;
	copy_addresses(addresses, walker->frames + own_frames, count);
	walker_release(walker);
	if (stop)
		*stop = result.stop == UNWIND_WHOLE ? NULL : unwind_stop_name(result.stop);
	return count;
}
