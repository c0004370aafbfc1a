// SPDX-License-Identifier: GPL-2.0
/* A library that needs no relocation, so that lodgings.c can load it by hand. */
#include <sys/syscall.h>

#include "program.h"

#ifdef BALLAST
const char ballast[BALLAST] = { [0 ... BALLAST - 1] = 1 };
#endif

static FRAME void hidden_leaf(const struct timespec *time)
{
	register const void *r0 __asm__("r0") = time, *r1 __asm__("r1") = NULL;
	register int r7 __asm__("r7") = SYS_nanosleep;

	__asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r7) : "memory");
}

void exported_top(const struct timespec *time)
{
	hidden_leaf(time);
	NO_TAIL_CALL();
}
