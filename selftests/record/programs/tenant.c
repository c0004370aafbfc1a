// SPDX-License-Identifier: GPL-2.0
/* A library whose doze() needs no relocation, so that it runs wherever its bytes are put. */
#include <sys/syscall.h>

#include "program.h"

#ifndef NAME
#define NAME in_tenant
#endif

static FRAME void NAME(const struct timespec *time)
{
	register const struct timespec *r0 __asm__("r0") = time;
	register long r1 __asm__("r1") = 0;
	register long r7 __asm__("r7") = SYS_nanosleep;

	__asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r7) : "memory");
}

void doze(const struct timespec *time)
{
	NAME(time);
	NO_TAIL_CALL();
}

static FRAME __attribute__((constructor)) void arrive(void)
{
	nap(100);
}
