/* SPDX-License-Identifier: GPL-2.0 */
/* Work that causes events, for the sampler's tests. */
#ifndef SAMPLER_WORK_H
#define SAMPLER_WORK_H

#include <armstack.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define PAGE 4096

/* Keeps its name and its frame; the tests are built without tail calls. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

static inline void require(int ok, const char *what)
{
	if (ok)
		return;
	perror(what);
	exit(1);
}

static inline char *fresh_pages(size_t count)
{
	void *pages = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	require(pages != MAP_FAILED, "mmap");
	return (char *)pages;
}

static inline struct armstack_stats stats(void)
{
	struct armstack_stats stats = { sizeof(stats), 0, 0, 0, 0 };

	require(!armstack_get_stats(&stats), "armstack_get_stats");
	return stats;
}

static inline __attribute__((always_inline)) void spin(void)
{
	for (volatile int i = 0; i < 20000; i++)
		;
}

/* By samples rather than by the clock, so a loaded host changes nothing. */
static inline __attribute__((always_inline)) void spin_for(unsigned int samples)
{
	uint64_t goal = stats().samples + samples;

	while (stats().samples < goal)
		spin();
}

#endif
