// SPDX-License-Identifier: GPL-2.0
/* A chain of calls, each in a section of its own, which segments.lds makes a segment. */
#include "../record/programs/program.h"

#define IN_SECTION(number) FRAME __attribute__((section(".code" #number)))

static volatile char data[3 << 12] = { 1 }, bss[3 << 12];

static IN_SECTION(6) void sixth(int milliseconds)
{
	data[sizeof(data) / 2] = 1;
	bss[sizeof(bss) / 2] = 1;
	nap(milliseconds);
	spin(milliseconds);
}

#define LINK(number, name, callee)                            \
	static IN_SECTION(number) void name(int milliseconds) \
	{                                                     \
		callee(milliseconds);                         \
		NO_TAIL_CALL();                               \
	}

LINK(5, fifth, sixth)
LINK(4, fourth, fifth)
LINK(3, third, fourth)
LINK(2, second, third)
LINK(1, first, second)

void run_plugin(int milliseconds)
{
	first(milliseconds);
	NO_TAIL_CALL();
}
