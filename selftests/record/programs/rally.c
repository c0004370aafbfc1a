// SPDX-License-Identifier: GPL-2.0
/* Two processes pass a byte to and fro. It prints how often the second was switched out. */
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "program.h"

#define ROUNDS 500

static FRAME void play(int in, int out)
{
	char byte;

	for (int i = 0; i < ROUNDS; i++) {
		MUST(read(in, &byte, 1) == 1 && write(out, &byte, 1) == 1);
		if (i % 100 == 99)
			nap(20);
	}
}

int main(void)
{
	int there[2], back[2];
	struct rusage usage;

	MUST(!pipe(there) && !pipe(back));
	if (!fork()) {
		prctl(PR_SET_NAME, "second");
		play(there[0], back[1]);
		_exit(0);
	}
	MUST(write(there[1], "", 1) == 1);
	play(back[0], there[1]);
	MUST(wait4(-1, NULL, 0, &usage) > 0);
	printf("%ld\n", usage.ru_nvcsw + usage.ru_nivcsw);
	return 0;
}
