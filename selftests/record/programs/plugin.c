// SPDX-License-Identifier: GPL-2.0
/* A library, built twice with different NAMEs so that the two share their addresses. */
#include "program.h"

#ifndef NAME
#define NAME in_plugin
#endif

static FRAME void NAME(int milliseconds)
{
	nap(milliseconds);
}

void run_plugin(int milliseconds)
{
	NAME(milliseconds);
	NO_TAIL_CALL();
}
