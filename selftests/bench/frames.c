// SPDX-License-Identifier: GPL-2.0
/* The time of one in-process backtrace under 100 frames, with warm caches, for each unwinder. */
#include <dlfcn.h>
#include <execinfo.h>

#include "chain.h"

#define REPEATS 200
#define MAX_FRAMES 256

static int (*trace)(void **addresses, int size);
static int (*our_trace)(const void *context, void **addresses, int size, const char **stop);
static uint64_t spent;
static int depth;

static void take_one(void)
{
	void *addresses[MAX_FRAMES];
	uint64_t start = nanoseconds(CLOCK_MONOTONIC), idle = nanoseconds(CLOCK_MONOTONIC) - start;

	start = nanoseconds(CLOCK_MONOTONIC);
	depth = our_trace ? our_trace(NULL, addresses, MAX_FRAMES, NULL) :
			    trace(addresses, MAX_FRAMES);
	spent += nanoseconds(CLOCK_MONOTONIC) - start - idle;
}

/* The order changes each time, so that no unwinder gains from having seen the stack. */
int main(int argc, char **argv)
{
	unsigned int seed = 1;
	void *library;

	if (argc != 3)
		errx(2, "usage: frames LIBRARY FUNCTION");
	library = dlopen(argv[1], RTLD_NOW);
	trace = library ? (int (*)(void **, int))dlsym(library, argv[2]) : NULL;
	if (!trace)
		errx(1, "%s", dlerror());
	our_trace = dlsym(library, "armstack_backtrace");

	for (int i = -REPEATS / 10; i < REPEATS; i++) {
		if (!i)
			spent = 0;
		shuffle_chain(&seed);
		call_chain(CHAIN_LENGTH, take_one);
	}
	if (depth < CHAIN_LENGTH)
		errx(1, "%s found only %d frames", argv[2], depth);
	printf("%-28s %6d frames %8.1f a frame\n", argv[2], depth, (double)spent / REPEATS / depth);
	return 0;
}
