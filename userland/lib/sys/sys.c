// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "lib/sys/sys.h"

void *sys_map(size_t size, int protection, int flags, int fd, uint32_t first_page)
{
	long result = sys_call(SYS_mmap2, NULL, size, protection,
			       flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, first_page);

	return sys_failed(result) ? NULL : (void *)result;
}

static long compare_word(uint32_t address, uint32_t value)
{
	uint32_t unused;

	/* Asked to wake and move no waiters, this only compares. It needs no descriptor. */
	return sys_call(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &unused, value);
}

bool word_equals(uint32_t address, uint32_t value)
{
	return !compare_word(address, value);
}

bool word_is_readable(uint32_t address)
{
	long result;

	/* This function's own frame needs no probe. */
	if (address / PAGE == (uintptr_t)&address / PAGE)
		return true;
	result = compare_word(address & ~3u, 0);
	return !result || result == -EAGAIN;
}

static bool copy_from_page(void *to, uint32_t address, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)(uintptr_t)address, size };
	long result = sys_call(SYS_process_vm_readv, sys_gettid(), &local, 1, &remote, 1, 0);

	if (result >= 0 || result == -EFAULT)
		return result > 0;
	return word_is_readable(address) && memcpy(to, pointer_to(address), size);
}

size_t copy_own_memory(void *to, uint32_t address, size_t size)
{
	size_t done = 0;

	for (size_t step; done < size; done += step) {
		step = min_u64(size - done, PAGE - (address + done) % PAGE);
		if (!copy_from_page((char *)to + done, address + done, step))
			break;
	}
	return done;
}

int fd_adopt(int fd, int signal)
{
	int moved;

	if (fd < 0)
		return fd;
	moved = sys_call(SYS_fcntl64, fd, F_DUPFD_CLOEXEC, FIRST_FD);
	if (moved >= 0) {
		sys_close(fd);
		fd = moved;
	}
	sys_call(SYS_fcntl64, fd, F_SETSIG, signal);
	return fd;
}

bool fd_is_ours(int fd, int signal)
{
	return sys_call(SYS_fcntl64, fd, F_GETSIG) == signal;
}

int claim(uint32_t *used, uint32_t count, uint32_t capacity)
{
	uint32_t first;

	if (load_acquire(used) + count > capacity)
		return -1;
	first = fetch_add(used, count);
	return first + count > capacity ? -1 : (int)first;
}

uint64_t change_signal_mask(int how, uint64_t mask)
{
	uint64_t before = 0;

	sys_call(SYS_rt_sigprocmask, how, &mask, &before, KERNEL_SIGSET);
	return before;
}

uint64_t block_signals_but(int signal)
{
	return change_signal_mask(SIG_BLOCK, signal ? ~SIGNAL_BIT(signal) : UINT64_MAX);
}

bool take_signal(int signal)
{
	uint64_t set = SIGNAL_BIT(signal);
	const long no_time[2] = { 0, 0 };
	bool taken = false;

	while (sys_call(SYS_rt_sigtimedwait, &set, NULL, no_time, KERNEL_SIGSET) == signal)
		taken = true;
	return taken;
}
