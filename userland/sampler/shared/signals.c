// SPDX-License-Identifier: MIT
/*
 * Hooks that keep our signal out of the program's sight: its action, its place in a thread's mask,
 * and the signal stack. In the child of a vfork(), which shares our memory, they change nothing.
 */
#include "lib/sys/sys.h"
#include "sampler/handler.h"
#include "sampler/recording.h"
#include "sampler/shared/hooks.h"

/* A C library's struct sigaction, in words. It begins with the handler. */
struct action_layout {
	uint8_t flags, mask, mask_size;
};

#define LARGEST_ACTION 40

static struct thread *own_thread(void)
{
	return recording.id && !recording.is_sealed ? thread_find(sys_gettid()) : NULL;
}

static bool is_chained(int number)
{
	return handler_chained(number) && !recording.is_sealed && sys_getpid() == recording.pid;
}

/* It shows where it has put the flags of our own action. */
static struct action_layout layout_of(int number, int (*get)(int, const uint32_t *, uint32_t *))
{
	static const struct action_layout bionic = { 2, 1, 1 }, uclibc = { 1, 3, 2 },
					  others = { 33, 1, 2 };
	uint32_t words[LARGEST_ACTION] = {};

	get(number, NULL, words);
	if ((words[uclibc.flags] & ~SA_RESTART) == (SA_SIGINFO | SA_ONSTACK))
		return uclibc;
	return (words[bionic.flags] & ~SA_RESTART) == (SA_SIGINFO | SA_ONSTACK) ? bionic : others;
}

static struct signal_action swap_action(int number, const struct signal_action *action)
{
	uint64_t mask = block_signals_but(0);
	struct signal_action before = *handler_chained(number);

	if (action)
		handler_chain(number, action);
	change_signal_mask(SIG_SETMASK, mask);
	return before;
}

/* The program may set and read its action for our signal: the handler passes others' on to it. */
HOOK(int, sigaction, int number, const uint32_t *action, uint32_t *old)
{
	struct signal_action wanted = {}, before;
	struct action_layout layout;

	if (!is_chained(number) || !handler_is_in_place(number))
		return next_sigaction()(number, action, old);
	layout = layout_of(number, next_sigaction());
	if (action) {
		wanted = (struct signal_action){ (void *)(uintptr_t)*action,
						 .flags = action[layout.flags] };
		memcpy(wanted.mask, action + layout.mask, layout.mask_size * sizeof(*action));
	}
	before = swap_action(number, action ? &wanted : NULL);
	if (old) {
		*old = (uintptr_t)before.handler;
		old[layout.flags] = before.flags;
		memcpy(old + layout.mask, before.mask, layout.mask_size * sizeof(*old));
	}
	return 0;
}

/* Old Android's signal() is an inline function that calls the second. */
#define SETS_HANDLER(name)                                                                  \
	HOOK(void *, name, int number, void *handler)                                       \
	{                                                                                   \
		if (!is_chained(number))                                                    \
			return next_##name()(number, handler);                              \
		return swap_action(number,                                                  \
				   &(struct signal_action){ handler, .flags = SA_RESTART }) \
			.handler;                                                           \
	}

SETS_HANDLER(signal)
SETS_HANDLER(bsd_signal)

/* Android's sets have one word, and so cannot hold a real-time signal. */
static bool fits_in_set(int signal)
{
	return signal <= 32 || !CACHED_FUNCTION(void(void), "__libc_init");
}

static uint32_t *word_for(const uint32_t *set, int signal)
{
	return (uint32_t *)set + (signal - 1) / 32;
}

static void change_source(struct thread *thread, void (*change)(struct thread *thread))
{
	uint64_t mask = block_signals_but(0);

	with_own_source(thread, change);
	change_signal_mask(SIG_SETMASK, mask);
}

/*
 * A blocked signal of ours would be seen by sigwait() and signalfd(), and would end sigsuspend().
 * A program that has no use for the signal only believes that it blocks it, and a clock goes on.
 * Otherwise the source is silent for as long as the signal is blocked.
 */
static int change_mask(int (*next)(int, const uint32_t *, uint32_t *), int how, const uint32_t *set,
		       uint32_t *old)
{
	int signal = recording.signal, result;
	struct thread *thread = own_thread();
	uint32_t bit = 1U << (signal - 1) % 32;
	bool is_named, blocks, unblocks, hid, hides;

	if (!thread || !handler_chained(signal) || !fits_in_set(signal))
		return next(how, set, old);
	is_named = set && *word_for(set, signal) & bit;
	blocks = is_named && (how == SIG_BLOCK || how == SIG_SETMASK);
	unblocks = set && how == (is_named ? SIG_UNBLOCK : SIG_SETMASK);
	hid = thread->hides_block;
	hides = blocks && recording.active && !thread->source.is_silent &&
		(hid || (recording.spec.is_clock &&
			 (uintptr_t)handler_chained(signal)->handler <= (uintptr_t)SIG_IGN));
	if (blocks && !hides)
		change_source(thread, source_silence);
	if (blocks || unblocks)
		thread->hides_block = hides;
	result = next(how, set, old);
	if (hides)
		change_signal_mask(SIG_UNBLOCK, SIGNAL_BIT(signal));
	if (unblocks && thread->source.is_silent)
		change_source(thread, source_resume);
	if (!result && old && hid)
		*word_for(old, signal) |= bit;
	return result;
}

HOOK(int, sigprocmask, int how, const uint32_t *set, uint32_t *old)
{
	return change_mask(next_sigprocmask(), how, set, old);
}

HOOK(int, pthread_sigmask, int how, const uint32_t *set, uint32_t *old)
{
	return change_mask(next_pthread_sigmask(), how, set, old);
}

/* dash unblocks with this what it has blocked with sigprocmask(). */
HOOK(int, sigsetmask, uint32_t mask)
{
	uint32_t set[LARGEST_ACTION] = { mask }, old[LARGEST_ACTION] = {};

	return own_thread() && !hook_sigprocmask(SIG_SETMASK, set, old) ? (int)*old :
									  next_sigsetmask()(mask);
}

/* Ours stands in where the program has none, or one too small, and the program is told of its own. */
HOOK(int, sigaltstack, const stack_t *stack, stack_t *old)
{
	struct thread *thread = own_thread();
	stack_t ours, current;
	int result = next_sigaltstack()(stack, old);

	if (result || !thread)
		return result;
	ours = thread_signal_stack(thread);
	if (old && old->ss_sp == ours.ss_sp)
		*old = (stack_t){ thread->small_stack.ss_sp,
				  thread->small_stack.ss_flags ?: old->ss_flags,
				  thread->small_stack.ss_size };
	if (stack && !sys_call(SYS_sigaltstack, NULL, &current) &&
	    needs_our_signal_stack(&current)) {
		thread->small_stack = current;
		sys_call(SYS_sigaltstack, &ours, NULL);
	}
	return 0;
}
