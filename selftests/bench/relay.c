// SPDX-License-Identifier: GPL-2.0
/*
 * relay [hurried]: two processes hand work back and forth under 20 frames. That makes 5,000 switches
 * in about a second, or if they are hurried, 10,000 with no work between them.
 */
#include <sys/wait.h>

#include "chain.h"

#define NR_SWITCHES 5000
#define STEPS 24000

static int from, to, nr_switches = NR_SWITCHES, steps = STEPS;

static void relay(void)
{
	char baton;

	for (int i = 0; i < nr_switches / 2; i++) {
		MUST(read(from, &baton, 1) == 1);
		for (volatile int step = 0; step < steps; step++)
			;
		MUST(write(to, &baton, 1) == 1);
	}
}

int main(int argc, char **argv)
{
	int there[2], back[2];
	pid_t child;

	if (argc > 1 && !strcmp(argv[1], "hurried")) {
		nr_switches *= 2;
		steps = 0;
	}
	MUST(!pipe(there) && !pipe(back) && write(there[1], "", 1) == 1);
	child = fork();
	from = child ? back[0] : there[0];
	to = child ? there[1] : back[1];
	call_chain(20, relay);
	if (child)
		wait(NULL);
	return 0;
}
