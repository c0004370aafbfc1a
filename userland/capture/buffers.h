/* SPDX-License-Identifier: GPL-2.0 */
/* What every source has in common about its rings, and about what never reaches them. */
#ifndef CAPTURE_BUFFERS_H
#define CAPTURE_BUFFERS_H

#include "capture/memory.h"

#define DEFAULT_STACK_SIZE (16 << 10)

#define LONGEST_SLEEP (250 * NSEC_PER_MSEC)
/* A starting program maps file after file. They are read in batches this far apart. */
#define TASKS_INTERVAL (5 * NSEC_PER_MSEC)

/* Exits, since rings of that total size do not fit. */
_Noreturn void refuse_rings(const struct memory_budget *memory, uint64_t total, bool can_shrink);

/* The notice for rings that a lack of memory has made smaller. */
void tell_rings(const struct memory_budget *memory, uint64_t total, uint32_t for_samples);

/* How many faults the module's kprobes have missed since it was loaded. */
uint64_t missed_faults(void);

/* Returns how many more that is now, with a notice if there are any. */
uint64_t tell_missed_faults(uint64_t before);

#endif
