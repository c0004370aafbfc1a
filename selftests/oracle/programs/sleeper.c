// SPDX-License-Identifier: GPL-2.0
/* Keeps taking the only CPU, so that a program's switches fall on all kinds of instruction. */
#include <err.h>
#include <sched.h>
#include <unistd.h>

int main(void)
{
	const struct sched_param lowest = { .sched_priority = 1 };

	if (sched_setscheduler(0, SCHED_FIFO, &lowest))
		err(1, "sched_setscheduler");
	for (;;)
		usleep(230);
}
