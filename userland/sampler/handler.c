// SPDX-License-Identifier: MIT
#include "lib/sys/sys.h"
#include "sampler/handler.h"
#include "sampler/log.h"
#include "sampler/recording.h"
#include "sampler/session.h"

static struct signal_action chained[NSIG];
static bool installed[NSIG];

static void take_default_action(int signal)
{
	if (signal == SIGURG || signal == SIGWINCH)
		return;
	sys_call(SYS_rt_sigaction, signal, &(struct signal_action){}, NULL, KERNEL_SIGSET);
	sys_call(SYS_tgkill, sys_getpid(), sys_gettid(), signal);
}

/* As recording_enter(), but it writes only to memory whose faults is_own_fault() knows. */
static bool enter(struct thread *thread)
{
	__atomic_store_n(&thread->busy, 1, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&recording.active, __ATOMIC_SEQ_CST);
}

void with_own_source(struct thread *thread, void (*change)(struct thread *thread))
{
	if (enter(thread))
		change(thread);
	store_release(&thread->busy, 0);
}

/* The program blocks this signal, so from now on the thread does, and the signal is pending again. */
static void put_back(struct thread *thread, int signal, siginfo_t *info, ucontext_t *context)
{
	pid_t pid = sys_getpid();

	with_own_source(thread, source_silence);
	thread->hides_block = false;
	((uint32_t *)&context->uc_sigmask)[(signal - 1) / 32] |= 1U << (signal - 1) % 32;
	if (info->si_code == SI_TKILL)
		sys_call(SYS_rt_tgsigqueueinfo, pid, thread->tid, signal, info);
	else if (sys_call(SYS_rt_sigqueueinfo, pid, signal, info))
		sys_call(SYS_kill, pid, signal);
}

/* Does what the kernel would have done without us. */
static __attribute__((noinline)) void pass_on(struct thread *thread, int signal, siginfo_t *info,
					      ucontext_t *context)
{
	struct signal_action *action = &chained[signal];
	void (*handler)(int, siginfo_t *, void *) = action->handler;
	uint64_t mask, wanted;

	if (thread && thread->hides_block && signal == recording.signal) {
		put_back(thread, signal, info, context);
		return;
	}
	if (action->handler == SIG_IGN)
		return;
	if (action->handler == SIG_DFL) {
		take_default_action(signal);
		return;
	}
	memcpy(&mask, &context->uc_sigmask, sizeof(mask));
	memcpy(&wanted, action->mask, sizeof(wanted));
	mask |= wanted | (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal));
	if (action->flags & SA_RESETHAND)
		action->handler = SIG_DFL;
	change_signal_mask(SIG_SETMASK, mask);
	/* A handler that takes one argument ignores the others. */
	handler(signal, info, context);
}

static void serve(void *sampled, void *interrupted)
{
	struct thread *thread = sampled;
	ucontext_t *context = interrupted;

	if (enter(thread))
		source_serve(thread, context);
	store_release(&thread->busy, 0);
	if (!thread->is_adopted && !looks_for_threads)
		return;
	/* The return from a handler sets the signal stack. */
	if (thread->is_adopted && !context->uc_stack.ss_size)
		context->uc_stack = thread_signal_stack(thread);
	if (looks_for_threads)
		session_look_for_threads();
}

/* The signal stack may be the program's, and too small for more than this function. */
void handle_signal(int signal, siginfo_t *info, void *context)
{
	pid_t tid = sys_gettid();
	struct thread *thread = thread_find(tid);

	if (!source_sent(thread, info, tid)) {
		pass_on(thread, signal, info, context);
	} else if (thread) {
		thread->handler_return = (uintptr_t)__builtin_return_address(0) & ~1;
		call_on_stack(thread, context, serve, thread);
	}
}

const struct signal_action *handler_chained(int signal)
{
	return signal > 0 && signal < NSIG && load_acquire(&installed[signal]) ? &chained[signal] :
										 NULL;
}

bool handler_is_in_place(int signal)
{
	struct signal_action action;

	return !sys_call(SYS_rt_sigaction, signal, NULL, &action, KERNEL_SIGSET) &&
	       action.handler == (void *)handle_signal;
}

/* A program's handler that is meant to interrupt system calls still does. */
void handler_chain(int signal, const struct signal_action *action)
{
	bool restarts = action->handler == SIG_DFL || action->handler == SIG_IGN ||
			action->flags & SA_RESTART;
	struct signal_action ours = { handle_signal,
				      SA_SIGINFO | SA_ONSTACK | (restarts ? SA_RESTART : 0),
				      NULL,
				      { ~0U, ~0U } };

	chained[signal] = *action;
	sys_call(SYS_rt_sigaction, signal, &ours, NULL, KERNEL_SIGSET);
}

int handler_install(int signal)
{
	struct signal_action action;
	int error = -sys_call(SYS_rt_sigaction, signal, NULL, &action, KERNEL_SIGSET);

	if (error)
		return log_error(error, "cannot handle signal %d: %s", signal, strerror(error));
	if (action.handler != (void *)handle_signal)
		handler_chain(signal, &action);
	store_release(&installed[signal], true);
	return 0;
}
