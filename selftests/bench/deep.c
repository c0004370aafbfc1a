// SPDX-License-Identifier: GPL-2.0
/*
 * deep MODE: a fixed amount of work under 100 distinct functions.
 *
 *   still    one stack throughout
 *   moving   the functions come in a new order every 200,000 instructions or so
 *   full     as still, with 32 KiB of stack in use above them
 *   faults   10,000 page faults as fast as they come
 */
#include <sys/mman.h>

#include "chain.h"

#define ROUNDS 10000
#define STEPS 32000
#define NR_FAULTS 10000
#define PAGE 4096
#define UNUSED_FRAMES (32 << 10)

static void work(void)
{
	for (volatile int i = 0; i < STEPS; i++)
		;
}

static void work_all_rounds(void)
{
	for (int round = 0; round < ROUNDS; round++)
		work();
}

static void fault(void)
{
	volatile char *pages = mmap(NULL, NR_FAULTS * PAGE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; pages != MAP_FAILED && i < NR_FAULTS; i++)
		pages[i * PAGE] = 1;
}

static FRAME void run_under_full_stack(void)
{
	volatile char filler[UNUSED_FRAMES];

	for (int i = 0; i < UNUSED_FRAMES; i += 256)
		filler[i] = 1;
	call_chain(CHAIN_LENGTH, work_all_rounds);
	(void)filler[0];
}

static void run_moving(void)
{
	unsigned int seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		shuffle_chain(&seed);
		call_chain(CHAIN_LENGTH, work);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "still"))
		call_chain(CHAIN_LENGTH, work_all_rounds);
	else if (!strcmp(mode, "moving"))
		run_moving();
	else if (!strcmp(mode, "full"))
		run_under_full_stack();
	else if (!strcmp(mode, "faults"))
		call_chain(CHAIN_LENGTH, fault);
	else
		errx(2, "the mode is still, moving, full or faults");
	return 0;
}
