// SPDX-License-Identifier: GPL-2.0
/* Two processes hand work back and forth under 20 frames: 5,000 switches in about a second. */
#include <sys/wait.h>

#include "chain.h"

#define NR_SWITCHES 5000
#define STEPS 24000

static int from, to;

static void relay(void)
{
	char baton;

	for (int i = 0; i < NR_SWITCHES / 2; i++) {
		MUST(read(from, &baton, 1) == 1);
		for (volatile int step = 0; step < STEPS; step++)
			;
		MUST(write(to, &baton, 1) == 1);
	}
}

int main(void)
{
	int there[2], back[2];
	pid_t child;

	MUST(!pipe(there) && !pipe(back) && write(there[1], "", 1) == 1);
	child = fork();
	from = child ? back[0] : there[0];
	to = child ? there[1] : back[1];
	call_chain(20, relay);
	if (child)
		wait(NULL);
	return 0;
}
