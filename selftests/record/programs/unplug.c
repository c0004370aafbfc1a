// SPDX-License-Identifier: GPL-2.0
/* unplug CYCLES: brings CPU 1 on line for 0 to 10 ms and takes it off again, that many times. */
#include <fcntl.h>

#include "program.h"

static FRAME void cycle(int online, int milliseconds)
{
	MUST(pwrite(online, "1", 1, 0) == 1);
	if (milliseconds)
		nap(milliseconds);
	MUST(pwrite(online, "0", 1, 0) == 1);
	nap(1);
}

int main(int argc, char **argv)
{
	int online = open("/sys/devices/system/cpu/cpu1/online", O_WRONLY);

	MUST(argc == 2 && online >= 0);
	for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
		cycle(online, i % 11);
	return 0;
}
