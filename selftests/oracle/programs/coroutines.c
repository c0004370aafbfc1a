// SPDX-License-Identifier: GPL-2.0
/* Runs the shapes on stacks that no thread library started, and after calls that go nowhere. */
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#include "programs.h"
#include "switches.h"

#define ROUNDS 48
#define STACK_SIZE (2 << 20)

static ucontext_t home, away;
static void *saved_home[10], *saved_away[10];
static sigjmp_buf escape;
static volatile int done;

static char *new_stack(void)
{
	char *stack = malloc(STACK_SIZE);

	if (!stack)
		abort();
	return stack + STACK_SIZE;
}

static void many_shapes(void)
{
	for (int i = 0; i < ROUNDS; i++)
		run_shapes(i);
}

static void in_ucontext(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		run_shapes(i);
		swapcontext(&away, &home);
	}
}

APART static void with_makecontext(void)
{
	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = new_stack() - STACK_SIZE, .ss_size = STACK_SIZE };
	away.uc_link = &home;
	makecontext(&away, in_ucontext, 0);
	for (int i = 0; i <= ROUNDS; i++)
		swapcontext(&home, &away);
}

static void in_fcontext(struct transfer from)
{
	for (int i = 0;; i++) {
		run_shapes(i);
		from = jump_fcontext(from.context, NULL);
	}
}

APART static void with_boost(void)
{
	void *context = make_fcontext(new_stack(), STACK_SIZE, in_fcontext);

	for (int i = 0; i < ROUNDS; i++)
		context = jump_fcontext(context, NULL).context;
}

static void in_swapped(void)
{
	for (int i = 0;; i++) {
		run_shapes(i);
		swap_registers(saved_away, saved_home);
	}
}

/* The new coroutine's saved LR is its own first instruction. */
APART static void with_swapped_registers(void)
{
	saved_away[8] = new_stack();
	saved_away[9] = (void *)in_swapped;
	for (int i = 0; i < ROUNDS; i++)
		swap_registers(saved_home, saved_away);
}

static void never_returns(void)
{
	many_shapes();
	siglongjmp(escape, 1);
}

APART static void with_new_stack(void)
{
	if (!sigsetjmp(escape, 0))
		jump_to_stack(new_stack(), never_returns);
}

static int in_clone(void *argument)
{
	(void)argument;
	many_shapes();
	done = 1;
	return 0;
}

APART static void with_raw_clone(void)
{
	int flags =
		CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;

	if (clone(in_clone, new_stack(), flags, NULL) < 0)
		abort();
	while (!done)
		usleep(10000);
}

static void on_fault(int signal)
{
	(void)signal;
	never_returns();
}

APART static void call_through(void (*pointer)(void))
{
	pointer(); /* NOLINT(clang-analyzer-core.CallAndMessage): the fault is the test */
	sink++;
}

APART static void with_wild_call(unsigned long address)
{
	const struct sigaction action = { .sa_handler = on_fault };

	if (!sigaction(SIGSEGV, &action, NULL) && !sigsetjmp(escape, 1))
		call_through((void (*)(void))address);
}

int main(void)
{
	with_makecontext();
	with_boost();
	with_swapped_registers();
	with_new_stack();
	with_raw_clone();
	with_wild_call(0);
	with_wild_call(0x2a2a2a28);
	return 0;
}
