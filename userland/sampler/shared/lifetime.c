// SPDX-License-Identifier: MIT
/* Hooks for the start of a thread, the end of a process, and what a process gives up in between. */
#include <errno.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "lib/sys/sys.h"
#include "sampler/output.h"
#include "sampler/recording.h"
#include "sampler/session.h"
#include "sampler/shared/hooks.h"
#include "sampler/thread.h"

struct launch {
	void *(*start)(void *argument);
	void *argument;
	bool hides_block;
};

static void *run_thread(void *data)
{
	struct launch launch = *(struct launch *)data;

	free(data);
	if (launch.hides_block && !recording.is_sealed)
		change_signal_mask(SIG_BLOCK, SIGNAL_BIT(recording.signal));
	if (follows_threads)
		armstack_register_thread();
	/* A tail call, so this function is in none of the thread's stacks. */
	return launch.start(launch.argument);
}

HOOK(int, pthread_create, void *thread, void *attr, void *(*start)(void *), void *argument)
{
	const struct thread *self = recording.active ? thread_self() : NULL;
	bool hides_block = self && self->hides_block;
	struct launch *launch = recording.active && (follows_threads || hides_block) ?
					malloc(sizeof(*launch)) :
					NULL;
	int error;

	looks_for_threads = false;
	if (!launch)
		return next_pthread_create()(thread, attr, start, argument);
	*launch = (struct launch){ start, argument, hides_block };
	error = next_pthread_create()(thread, attr, run_thread, launch);
	if (error)
		free(launch);
	return error;
}

/* Shells and the children of fork() end this way, which runs no destructor. */
HOOK(void, _exit, int status)
{
	session_abandon();
	next__exit()(status);
}

/* The file is opened while that can still be done, in case the program has closed it. */
static void before_giving_up(void)
{
	if (recording.active)
		recording_descriptor();
}

static int after_giving_up(int result)
{
	int fd = result || !recording.active ? -1 : sys_open(recording.path, OUTPUT_FLAGS);
	static uint32_t told;
	uint64_t mask;

	if (fd >= 0)
		sys_close(fd);
	if (fd >= 0 || result || !recording.active)
		return result;
	mask = block_signals_but(0);
	if (recording_enter()) {
		sys_call(SYS_fcntl64, recording_descriptor(), F_SETFD, 0);
		recording_note_once(
			&told,
			"a process changed its user or its root. The programs that it ran after that were sampled only if they could load the library");
		recording_leave();
	}
	change_signal_mask(SIG_SETMASK, mask);
	return result;
}

/* None takes more than three arguments, each of one word. */
#define GIVES_UP(name)                                                       \
	HOOK(int, name, long first, long second, long third)                 \
	{                                                                    \
		before_giving_up();                                          \
		return after_giving_up(next_##name()(first, second, third)); \
	}

GIVES_UP(setuid)
GIVES_UP(seteuid)
GIVES_UP(setreuid)
GIVES_UP(setresuid)
GIVES_UP(chroot)

/* A filter may answer any of the library's system calls by killing the program. */
static void before_filter(void)
{
	if (!session_is_recording())
		return;
	leave_out_children();
	session_seal(
		"a process installed a seccomp filter, so it and its children were not sampled after that");
}

HOOK(int, prctl, int option, long second, long third, long fourth, long fifth)
{
	if (option == PR_SET_SECCOMP && (second == SECCOMP_MODE_STRICT || third))
		before_filter();
	return next_prctl()(option, second, third, fourth, fifth);
}

/* libseccomp asks what the kernel supports with calls that have no filter, or wrong flags. */
HOOK(long, syscall, long number, long a, long b, long c, long d, long e, long f)
{
	if (number == SYS_seccomp &&
	    (a == SECCOMP_SET_MODE_STRICT ? !b : a == SECCOMP_SET_MODE_FILTER && c))
		before_filter();
	return next_syscall()(number, a, b, c, d, e, f);
}
