// SPDX-License-Identifier: MIT
#include <errno.h>

#include "lib/sys/sys.h"
#include "sampler/handler.h"
#include "sampler/log.h"
#include "sampler/recording.h"
#include "sampler/sample.h"

static struct sigaction chained[NSIG];
static bool installed[NSIG];

static bool is_ours(const siginfo_t *info, const struct thread *thread)
{
	if (info->si_code == SI_QUEUE)
		return info->si_value.sival_ptr == &recording;
	/* A thread that has been unregistered cannot tell, and may still have one coming. */
	return (info->si_code == POLL_IN || info->si_code == SI_SIGIO) &&
	       (thread ? info->si_fd == thread->event.fd : was_registered);
}

static void take_default_action(int signal)
{
	/* The kernel's struct sigaction: all zero is SIG_DFL. */
	static const uint32_t by_default[5];

	if (signal == SIGURG || signal == SIGWINCH)
		return;
	syscall(SYS_rt_sigaction, signal, by_default, NULL, KERNEL_SIGSET);
	syscall(SYS_tgkill, getpid(), sys_gettid(), signal);
}

/* Does what the kernel would have done without us. */
static void pass_on(int signal, siginfo_t *info, ucontext_t *context)
{
	struct sigaction *action = &chained[signal];
	void (*handler)(int, siginfo_t *, void *) = action->sa_sigaction;
	uint64_t mask, wanted;

	if (action->sa_handler == SIG_IGN)
		return;
	if (action->sa_handler == SIG_DFL) {
		take_default_action(signal);
		return;
	}
	memcpy(&mask, &context->uc_sigmask, sizeof(mask));
	memcpy(&wanted, &action->sa_mask, sizeof(wanted));
	mask |= wanted | (action->sa_flags & SA_NODEFER ? 0 : 1ULL << (signal - 1));
	if (action->sa_flags & SA_RESETHAND)
		action->sa_handler = SIG_DFL;
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, KERNEL_SIGSET);
	/* A handler that takes one argument ignores the others. */
	handler(signal, info, context);
}

static void begin_sampling(struct thread *thread)
{
	if (!self_is_open(&thread->event))
		thread->open_error =
			self_open(&thread->event, &recording.spec.request, recording.signal);
	if (thread->open_error)
		fetch_add(&recording.missed_threads, 1);
	store_release(&thread->wanted, 0);
	self_enable(&thread->event);
}

static void serve(struct thread *thread, const ucontext_t *context)
{
	/* First of all: whatever enters the ring after this is the handler's own doing. */
	uint32_t head = self_is_open(&thread->event) ? self_position(&thread->event) : 0;
	int saved_errno = errno;

	if (load_acquire(&thread->wanted))
		begin_sampling(thread);
	else if (self_is_open(&thread->event))
		sample_thread(thread, head, context);
	errno = saved_errno;
	if (self_is_open(&thread->event))
		sample_discard(thread);
	errno = saved_errno;
}

/* As recording_enter(), but it writes only to memory whose faults is_own_fault() knows. */
static bool enter(struct thread *thread)
{
	__atomic_store_n(&thread->busy, 1, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&recording.active, __ATOMIC_SEQ_CST);
}

void handle_signal(int signal, siginfo_t *info, void *context)
{
	struct thread *thread = this_thread;

	if (!is_ours(info, thread)) {
		/* Ours may have merged with this one. */
		if (thread && load_acquire(&thread->wanted) && signal == recording.signal)
			handler_summon(thread);
		pass_on(signal, info, context);
	} else if (thread) {
		if (enter(thread))
			serve(thread, context);
		store_release(&thread->busy, 0);
	}
}

void handler_summon(struct thread *thread)
{
	siginfo_t info = { .si_signo = recording.signal, .si_code = SI_QUEUE };

	info.si_value.sival_ptr = &recording;
	store_release(&thread->wanted, 1);
	syscall(SYS_rt_tgsigqueueinfo, recording.pid, thread->tid, recording.signal, &info);
}

struct sigaction *handler_chained(int signal)
{
	return signal > 0 && signal < NSIG && load_acquire(&installed[signal]) ? &chained[signal] :
										 NULL;
}

bool handler_is_in_place(int signal)
{
	void *action[5];

	return !syscall(SYS_rt_sigaction, signal, NULL, action, KERNEL_SIGSET) &&
	       action[0] == (void *)handle_signal;
}

int handler_install(int signal)
{
	struct sigaction action = {
		.sa_sigaction = handle_signal,
		.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK,
	};

	if (handler_is_in_place(signal))
		return 0;
	/* sigfillset() would leave out the signal by which libc cancels a thread. */
	memset(&action.sa_mask, 0xff, sizeof(action.sa_mask));
	store_release(&installed[signal], false);
	if (sigaction(signal, NULL, &chained[signal]) || sigaction(signal, &action, NULL))
		return log_error(errno, "cannot handle signal %d: %s", signal, strerror(errno));
	store_release(&installed[signal], true);
	return 0;
}
