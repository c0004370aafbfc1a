/* SPDX-License-Identifier: GPL-2.0 */
/* How coarse a source's clock is. On many phones it steps by 30 us, or by a whole timer tick. */
#ifndef CAPTURE_CLOCK_H
#define CAPTURE_CLOCK_H

#include <stdint.h>

/*
 * Returns the step in nanoseconds, and gives a notice of it. It is 0 if the clock steps faster
 * than it can be read.
 */
uint64_t measure_clock_step(uint64_t (*read_clock)(void *context), void *context);

#endif
