/* SPDX-License-Identifier: GPL-2.0 */
/* For programs whose call chains and times a test knows in advance. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A function that keeps its name and its frame. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* After a call, keeps it from becoming a jump. */
#define NO_TAIL_CALL() __asm__ volatile("")

#define MUST(condition)                           \
	do {                                      \
		if (!(condition))                 \
			err(1, "%s", #condition); \
	} while (0)

static inline uint64_t nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static inline __attribute__((always_inline)) void nap(int milliseconds)
{
	struct timespec time = { milliseconds / 1000, milliseconds % 1000 * 1000000 };

	nanosleep(&time, NULL);
	NO_TAIL_CALL();
}

static inline __attribute__((always_inline)) void spin(int milliseconds)
{
	uint64_t end = nanoseconds(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000ULL;

	while (nanoseconds(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 100000; i++)
			;
}

#endif
