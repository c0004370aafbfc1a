/* SPDX-License-Identifier: MIT */
/*
 * System calls for a signal handler. libc's open(), read(), write() and close() are cancellation
 * points: they could end a thread that the signal caught inside malloc().
 */
#ifndef SYS_SYS_H
#define SYS_SYS_H

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/basics.h"

#define PAGE 4096u
#define KERNEL_SIGSET 8 /* bytes */

#define load_acquire(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define store_release(at, value) __atomic_store_n(at, value, __ATOMIC_RELEASE)
#define fetch_add(at, value) __atomic_fetch_add(at, value, __ATOMIC_SEQ_CST)

static inline const void *pointer_to(uint32_t address)
{
	return (const void *)(uintptr_t)address;
}

static inline int sys_open(const char *path, int flags)
{
	return syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_LARGEFILE | O_NOCTTY,
		       0600);
}

static inline ssize_t sys_read(int fd, void *bytes, size_t size)
{
	return syscall(SYS_read, fd, bytes, size);
}

static inline void sys_close(int fd)
{
	syscall(SYS_close, fd);
}

static inline pid_t sys_gettid(void)
{
	return syscall(SYS_gettid);
}

/* The link sends the perf.data writer's write() here. */
ssize_t __wrap_write(int fd, const void *bytes, size_t size);

/* The kernel does the reading in these two, so a bad address is an answer and not a fault. */
bool word_is_readable(uint32_t address);
bool word_equals(uint32_t address, uint32_t value);

/*
 * Programs close descriptors that they did not open, and then get the same numbers for their own
 * files. fd_adopt() moves one out of their way and marks it; fd_is_ours() looks for the mark.
 */
int fd_adopt(int fd, int signal);
bool fd_is_ours(int fd, int signal);

/* Claims count more of a table's entries. Returns the first, or -1 if they do not fit. */
int claim(uint32_t *used, uint32_t count, uint32_t capacity);

/* Blocks every signal but one, so that no handler can leave the library by longjmp() or exit(). */
void block_signals_but(int signal, sigset_t *old);

#endif
