// SPDX-License-Identifier: MIT
/* What the code that the library shares with the helper asks of the system. It is local too. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "lib/sys/sys.h"

/* Before each block, which has pages of its own. The library has a few, as a recording starts. */
#define BLOCK_HEADER 8

/* One for all threads. Handlers use it only to say why the file could not be written. */
int *__errno_location(void)
{
	static int error;

	return &error;
}

static long with_errno(long result)
{
	if (!sys_failed(result))
		return result;
	errno = -result;
	return -1;
}

int open(const char *path, int flags, ...)
{
	return with_errno(sys_open(path, flags));
}

int close(int fd)
{
	return with_errno(sys_call(SYS_close, fd));
}

int access(const char *path, int mode)
{
	return with_errno(sys_call(SYS_faccessat, AT_FDCWD, path, mode));
}

ssize_t read(int fd, void *bytes, size_t size)
{
	return with_errno(sys_read(fd, bytes, size));
}

/* The limit on the size of files is the program's, and its signal must not kill it for ours. */
ssize_t write(int fd, const void *bytes, size_t size)
{
	long result = sys_call(SYS_write, fd, bytes, size);

	if (result == -EFBIG)
		take_signal(SIGXFSZ);
	return with_errno(result);
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
	return with_errno(sys_call(SYS_pwrite64, fd, bytes, size, 0, (uint32_t)offset,
				   (uint32_t)(offset >> 32)));
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
	return with_errno(sys_call(SYS_clock_gettime, clock, time));
}

int clock_getres(clockid_t clock, struct timespec *step)
{
	return with_errno(sys_call(SYS_clock_getres, clock, step));
}

int getpagesize(void)
{
	return PAGE;
}

static size_t *size_of(void *block)
{
	return (size_t *)((char *)block - BLOCK_HEADER);
}

void *malloc(size_t size)
{
	size_t whole = (size + BLOCK_HEADER + PAGE - 1) & -PAGE;
	char *pages = sys_map(whole, PROT_READ | PROT_WRITE, MAP_PRIVATE, -1, 0);

	if (!pages)
		return NULL;
	*size_of(pages + BLOCK_HEADER) = whole - BLOCK_HEADER;
	return pages + BLOCK_HEADER;
}

void free(void *block)
{
	if (block)
		sys_call(SYS_munmap, size_of(block), *size_of(block) + BLOCK_HEADER);
}

void *realloc(void *block, size_t size)
{
	void *larger;

	if (block && size <= *size_of(block))
		return block;
	larger = malloc(size);
	if (larger && block) {
		memcpy(larger, block, *size_of(block));
		free(block);
	}
	return larger;
}
