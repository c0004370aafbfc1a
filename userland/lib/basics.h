/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What C lacks, and every part needs. Nothing here allocates or locks. */
#ifndef BASICS_H
#define BASICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

/* libperf's headers, libiberty's and kselftest's have some of these too. */
#ifndef __printf
#define __printf(string, first) __attribute__((format(printf, string, first)))
#endif
#ifndef __always_unused
#define __always_unused __attribute__((unused))
#endif
#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

/* A binary search: the condition holds for each index i below the result, and for no other. */
#define COUNT_WHILE(i, count, condition)                      \
	({                                                    \
		size_t low_ = 0;                              \
		for (size_t high_ = (count); low_ < high_;) { \
			size_t i = (low_ + high_) / 2;        \
			if (condition)                        \
				low_ = (i) + 1;               \
			else                                  \
				high_ = (i);                  \
		}                                             \
		low_;                                         \
	})

static inline int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline bool starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

static inline uint64_t clock_time(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

#endif
