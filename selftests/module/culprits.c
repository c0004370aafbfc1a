// SPDX-License-Identifier: GPL-2.0
/* Causes each kind of event from a function of its own, a known number of times. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "harness.h"

#define FRAME __attribute__((noinline, used))

/* record/core/faults.py has these numbers too. */
enum {
	CHILD = 11,
	PARENT = 13,
	DATA = 17,
	READ_INTO = 19,
	DISK = 23,
	FRESH = 29,
	CRASHES = 3
};

static sigjmp_buf recovery;

/* Leaves with no frame: they cannot fault on their stack. */
#define CULPRIT(name, access)                                            \
	static FRAME void name(volatile char *pages, int count)          \
	{                                                                \
		for (volatile char *byte = pages; count--; byte += PAGE) \
			(void)(access);                                  \
	}

CULPRIT(child_writes, *byte = 1)
CULPRIT(parent_writes, *byte = 1)
CULPRIT(write_file_data, *byte = 1)
CULPRIT(read_from_disk, *byte)
CULPRIT(touch_fresh_memory, *byte = 1)
CULPRIT(crash, *byte = 1)

static FRAME void read_into(char *pages, int fd)
{
	MUST(pread(fd, pages, READ_INTO * PAGE, 0) == READ_INTO * PAGE);
}

static FRAME void spawn(char *pages)
{
	if (!fork()) {
		child_writes(pages, CHILD);
		_exit(0);
	}
	MUST(wait(NULL) > 0);
}

/* Puts its callers' frames on stack pages that the child never touches. */
static FRAME void large_frame(char *pages)
{
	volatile char locals[3 * PAGE];

	for (size_t i = 0; i < sizeof(locals); i++)
		locals[i] = 0;
	spawn(pages);
}

static void recover(int signal)
{
	siglongjmp(recovery, signal);
}

static FRAME void survive_crash(char *page)
{
	if (!sigsetjmp(recovery, true))
		crash(page, 1);
}

int main(void)
{
	char *heap = map_pages(PARENT + READ_INTO, MAP_PRIVATE, -1);
	char *guard = map_pages(1, MAP_PRIVATE, -1);
	int fd = create_file(DISK);
	pid_t sharer;

	/* Nor on their code. */
	MUST(!mlock(child_writes, PAGE) && !mlock(crash, PAGE));
	read_from_disk(map_uncached(fd, DISK), DISK);
	write_file_data(map_pages(DATA, MAP_PRIVATE, fd), DATA);
	touch_fresh_memory(map_pages(FRESH, MAP_PRIVATE, -1), FRESH);

	MUST(!mprotect(guard, PAGE, PROT_NONE));
	signal(SIGSEGV, recover);
	for (int i = 0; i < CRASHES; i++)
		survive_crash(guard);

	write_pages(heap, PARENT + READ_INTO);
	large_frame(heap);
	sharer = fork_sharer();
	parent_writes(heap, PARENT);
	read_into(heap + PARENT * PAGE, fd);
	end_child(sharer);
	return 0;
}
