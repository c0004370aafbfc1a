// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/futex.h>

#include "lib/sys/sys.h"

/* Above the numbers that shells and dup2() callers pick, and below the usual limit. */
#define FIRST_FD 256

ssize_t __wrap_write(int fd, const void *bytes, size_t size)
{
	return syscall(SYS_write, fd, bytes, size);
}

/* Asked to wake and move no waiters, this only compares. It needs no descriptor. */
bool word_equals(uint32_t address, uint32_t value)
{
	uint32_t unused;

	return !syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &unused, value);
}

bool word_is_readable(uint32_t address)
{
	/* This function's own frame needs no probe. */
	if (address / PAGE == (uintptr_t)&address / PAGE)
		return true;
	return word_equals(address & ~3u, 0) || errno == EAGAIN;
}

int fd_adopt(int fd, int signal)
{
	int moved;

	if (fd < 0)
		return fd;
	moved = syscall(SYS_fcntl64, fd, F_DUPFD_CLOEXEC, FIRST_FD);
	if (moved >= 0) {
		sys_close(fd);
		fd = moved;
	}
	syscall(SYS_fcntl64, fd, F_SETSIG, signal);
	return fd;
}

bool fd_is_ours(int fd, int signal)
{
	return syscall(SYS_fcntl64, fd, F_GETSIG) == signal;
}

int claim(uint32_t *used, uint32_t count, uint32_t capacity)
{
	uint32_t first;

	if (load_acquire(used) + count > capacity)
		return -1;
	first = fetch_add(used, count);
	return first + count > capacity ? -1 : (int)first;
}

void block_signals_but(int signal, sigset_t *old)
{
	sigset_t others;

	sigfillset(&others);
	if (signal)
		sigdelset(&others, signal);
	pthread_sigmask(SIG_BLOCK, &others, old);
}
