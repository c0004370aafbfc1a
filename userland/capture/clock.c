// SPDX-License-Identifier: GPL-2.0
#include "capture/clock.h"
#include "lib/heap/names.h"

/* The recorder may be preempted between two readings, so the least of several steps counts. */
#define FINE_READINGS 16
#define STEPS 3
#define MAX_READINGS 100000

uint64_t measure_clock_step(uint64_t (*read_clock)(void *context), void *context)
{
	uint64_t before = read_clock(context), step = UINT64_MAX;
	unsigned int ties = 0, steps = 0;

	while (steps < (ties ? STEPS : FINE_READINGS) && ties < MAX_READINGS) {
		uint64_t now = read_clock(context);

		if (now > before)
			step = min_u64(step, now - before);
		ties += now == before;
		steps += now != before;
		before = now;
	}
	if (!ties || step == UINT64_MAX)
		return 0;
	notice("the kernel's clock steps by %.4g %s, so each wait and run may be wrong by that much",
	       (double)step / (step < NSEC_PER_MSEC ? 1000 : NSEC_PER_MSEC),
	       step < NSEC_PER_MSEC ? "us" : "ms");
	return step;
}
