/* SPDX-License-Identifier: MIT */
/*
 * System calls for libarmstack, which runs beside any C library and so can use none. They are
 * signal-safe, are no cancellation points, and leave the program's errno alone.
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

#ifdef IS_FREESTANDING
/* Up to six arguments, each of one word. Returns a negative errno on failure. */
long sys_call(long number, ...);
#else
/* The helper shares the reading of /proc/self/maps, which needs only the sign. */
#define sys_call syscall
#endif

static inline bool sys_failed(long result)
{
	return (unsigned long)result > -4096UL;
}

static inline const void *pointer_to(uint32_t address)
{
	return (const void *)(uintptr_t)address;
}

static inline int sys_open(const char *path, int flags)
{
	return sys_call(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_LARGEFILE | O_NOCTTY,
			0600);
}

static inline ssize_t sys_read(int fd, void *bytes, size_t size)
{
	return sys_call(SYS_read, fd, bytes, size);
}

static inline void sys_close(int fd)
{
	sys_call(SYS_close, fd);
}

static inline pid_t sys_gettid(void)
{
	return sys_call(SYS_gettid);
}

static inline pid_t sys_getpid(void)
{
	return sys_call(SYS_getpid);
}

/* Anonymous with no descriptor. NULL on failure. */
void *sys_map(size_t size, int protection, int flags, int fd, uint32_t first_page);

/* The register that C libraries keep thread-local storage by; or 0. */
uintptr_t thread_pointer(void);

/* Calls the function with its two arguments, on the stack that ends at top. */
void call_on_stack(void *first, void *second, void (*function)(void *, void *), void *top);

/* The kernel does the reading in these two, so a bad address is an answer and not a fault. */
bool word_is_readable(uint32_t address);
bool word_equals(uint32_t address, uint32_t value);

/*
 * Returns how many of the bytes could be read. The kernel copies them, so another thread may unmap
 * them meanwhile. Before Linux 3.2 it can only check that they are there.
 */
size_t copy_own_memory(void *to, uint32_t address, size_t size);

/*
 * Programs close descriptors that they did not open, and then get the same numbers for their own
 * files. fd_adopt() moves one out of their way and marks it; fd_is_ours() looks for the mark.
 */
int fd_adopt(int fd, int signal);
bool fd_is_ours(int fd, int signal);

/* Above the numbers that shells and dup2() callers pick, and below the usual limit. */
#define FIRST_FD 256

/* Claims count more of a table's entries. Returns the first, or -1 if they do not fit. */
int claim(uint32_t *used, uint32_t count, uint32_t capacity);

/* A mask is the kernel's: a bit for each signal. Each of these returns the one before. */
#define SIGNAL_BIT(signal) (1ULL << ((signal)-1))
uint64_t change_signal_mask(int how, uint64_t mask);
/* Blocks every signal but one, so that no handler can leave the library by longjmp() or exit(). */
uint64_t block_signals_but(int signal);
/* Discards a blocked signal. Returns whether it was pending. */
bool take_signal(int signal);

#endif
