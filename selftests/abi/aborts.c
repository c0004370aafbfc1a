// SPDX-License-Identifier: GPL-2.0
/* A sample reads user memory without an abort, as some vendors reset the device if aborts nest. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

#define TRACING "/sys/kernel/debug/tracing/"
#define DUMP 8192

static void change_probes(const char *text)
{
	int fd = open(TRACING "kprobe_events", O_WRONLY | O_APPEND);

	CHECK_EQ(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

static int counter;

/* Every abort that a copy survives goes through fixup_exception(). */
static void count_aborts(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .size = PERF_ATTR_SIZE_VER0 };

	attr.config = read_number(TRACING "events/abi_test/abort/id");
	counter = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	CHECK(counter >= 0);
}

static uint64_t aborts(void)
{
	uint64_t count;

	CHECK_EQ(read(counter, &count, sizeof(count)), sizeof(count));
	return count;
}

static void sample_with(struct scene *scene, const void *sp, size_t valid)
{
	uint64_t type = USER_STATE | PERF_SAMPLE_CALLCHAIN;
	struct event event = open_event(sampling(PERF_COUNT_SW_PAGE_FAULTS, type, DUMP), 0, -1, 16);

	scene->regs[SP] = (uintptr_t)sp;
	scene->regs[FP] = (uintptr_t)sp + valid + 16;
	CHECK_EQ(sample_fault(&event, scene).dyn_size, valid);
	close_event(&event);
}

static void sample_stacks_that_end_early(void)
{
	struct scene scene = new_scene(1);
	size_t page = getpagesize();
	uint64_t before;
	uint8_t *own = map_pages(3);
	uint8_t *shared =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	own[0] = 1;
	shared[0] = 1;
	CHECK(!munmap(own + 2 * page, page));
	count_aborts();
	CHECK(access((char *)own + 2 * page, F_OK) && errno == EFAULT);
	before = aborts();
	CHECK(before > 0);

	sample_with(&scene, scene.stack, page);
	sample_with(&scene, own + page - 64, 64);
	sample_with(&scene, shared + page - 64, 64);
	sample_with(&scene, (void *)0x20000000, 0);
	CHECK_EQ(aborts(), before);
}

TEST(sample_takes_no_abort)
{
	int status = -1;

	need_root();
	need_feature("abort-free-copy", "needs patch 14-aged-pages");
	if (access(TRACING "kprobe_events", W_OK))
		skip("needs CONFIG_KPROBE_EVENT");
	change_probes("p:abi_test/abort fixup_exception\n");
	waitpid(spawn(sample_stacks_that_end_early), &status, 0);
	change_probes("-:abi_test/abort\n");
	CHECK_EQ(status, 0);
}
