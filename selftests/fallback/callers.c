// SPDX-License-Identifier: GPL-2.0
/* Spends its time in call chains of which only some can be followed by frame pointers. */
#include <signal.h>
#include <sys/syscall.h>

#include "../record/programs/program.h"

#define ROUNDS 20000000

/* These two have no frame pointer, whatever the rest has, and leave r11 as they find it. */
#define BARE FRAME __attribute__((naked, target("arm")))
#define UNUSED __attribute__((unused))

static BARE void bare_leaf(UNUSED int rounds)
{
	__asm__("1: subs r0, r0, #1; bne 1b; bx lr");
}

static BARE void bare_caller(UNUSED int rounds, UNUSED void (*callee)(int))
{
	__asm__("push {r4, lr}; blx r1; pop {r4, pc}");
}

static volatile int sink;

static FRAME void inner(int rounds)
{
	while (rounds--)
		sink++;
}

/* Nearly all of it is prologue and epilogue, where r11 is still or again the caller's. */
static FRAME void brief(int number)
{
	sink = number;
}

static FRAME void calls_briefly(int rounds)
{
	/* Uneven rounds keep the timer from always meeting the same instruction. */
	while (rounds--) {
		brief(rounds);
		if (rounds % 1001 < 500)
			sink++;
	}
	NO_TAIL_CALL();
}

static FRAME void variable_frame(int size, ...)
{
	volatile char bytes[size];

	bytes[0] = 0;
	inner(ROUNDS + bytes[0]);
	NO_TAIL_CALL();
}

static FRAME void handler(int number)
{
	inner(ROUNDS + number);
	NO_TAIL_CALL();
}

static FRAME void in_kernel(void)
{
	for (int i = 0; i < ROUNDS / 20; i++)
		syscall(SYS_getppid);
}

static FRAME void outer(void)
{
	inner(ROUNDS);
	calls_briefly(ROUNDS);
	variable_frame(100, 1, 2);
	bare_leaf(2 * ROUNDS);
	bare_caller(ROUNDS, inner);
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	in_kernel();
	NO_TAIL_CALL();
}

int main(void)
{
	outer();
	return 0;
}
