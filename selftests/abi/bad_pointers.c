// SPDX-License-Identifier: GPL-2.0
/* Whatever SP and FP hold, a sample neither faults nor shows the kernel's memory. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "scene.h"

#define DUMP 8192
#define TYPE (USER_STATE | PERF_SAMPLE_CALLCHAIN)
#define UNMAPPED 0x20000000
/* Mapped with any of ARM's usual splits, given 1 MiB of memory above 3 GiB. */
#define KERNEL_ADDRESS 0xc0100010

/* A new ring holds zeroes. Anything else after the valid bytes came from the kernel. */
static void check_dump(const struct record *sample, const struct scene *scene, size_t valid)
{
	const uint64_t *user;

	check_regs(sample, scene, ALL_REGS);
	/* Mainline may give up within the 32 bytes that one instruction loads. */
	CHECK(sample->dyn_size <= valid && sample->dyn_size + 32 >= valid);
	CHECK(!memcmp(sample->stack, scene->stack + scene->stack_size - valid, sample->dyn_size));
	for (size_t i = valid; i < sample->stack_size; i++)
		CHECK_EQ(sample->stack[i], 0);
	CHECK(frames(sample, PERF_CONTEXT_USER, &user) <= 1);
}

/* Faults are sampled with interrupts on, switches under the runqueue lock. */
static void check_sp(struct scene *scene, uintptr_t sp, size_t valid)
{
	struct event faults = open_event(sampling(PERF_COUNT_SW_PAGE_FAULTS, TYPE, DUMP), 0, -1, 4);
	struct event switches =
		open_event(sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, TYPE, DUMP), 0, -1, 128);
	struct record sample;

	scene->regs[SP] = sp;
	/* Old kernels follow FP into the task's own guard page, which gives nothing away. */
	scene->regs[FP] = 16 + (sp - (uintptr_t)scene->stack <= scene->stack_size ? UNMAPPED : sp);
	sample = sample_fault(&faults, scene);
	check_dump(&sample, scene, valid);
	sample = sample_sleep(&switches, scene);
	check_dump(&sample, scene, valid);
	close_event(&faults);
	close_event(&switches);
}

TEST(sp_in_unmapped_memory)
{
	struct scene scene = new_scene(1);

	check_sp(&scene, 0, 0);
	check_sp(&scene, 16, 0);
	check_sp(&scene, UNMAPPED, 0);
}

TEST(sp_in_a_guard_page)
{
	struct scene scene = new_scene(1);

	check_sp(&scene, (uintptr_t)scene.stack + scene.stack_size, 0);
}

TEST(short_dump_ends_at_a_guard_page_and_shows_nothing_stale)
{
	static const size_t distances[] = { 4, 8, 100, 4096, 5000 };
	struct scene scene = new_scene(2);

	for (size_t i = 0; i < ARRAY_LEN(distances); i++)
		check_sp(&scene, (uintptr_t)scene.stack + scene.stack_size - distances[i],
			 distances[i]);
}

TEST(sp_in_kernel_space)
{
	struct scene scene = new_scene(1);

	check_sp(&scene, KERNEL_ADDRESS, 0);
	check_sp(&scene, 0xffff1000, 0);
	check_sp(&scene, 0xffffffe0, 0);
}

TEST(sampling_does_not_fault_the_stack_in)
{
	struct scene scene = new_scene(1);
	uint8_t *untouched = map_pages(4);
	uint8_t resident[4];

	check_sp(&scene, (uintptr_t)untouched, 0);
	CHECK(!mincore(untouched, 4 * getpagesize(), resident));
	for (size_t i = 0; i < sizeof(resident); i++)
		CHECK_EQ(resident[i] & 1, 0);
}

/* Kernels that have set_fs() splice from a plain file by reading it under KERNEL_DS. */
TEST(sample_inside_kernel_ds)
{
	static const struct itimerspec every_10_ms = { { 0, 10000000 }, { 0, 10000000 } };
	struct event event =
		open_event(sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, TYPE, DUMP), 0, -1, 4);
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	struct scene scene = new_scene(1);
	struct record sample;
	int ends[2];

	CHECK(!pipe(ends));
	CHECK(!timerfd_settime(timer, 0, &every_10_ms, NULL));
	if (splice(timer, NULL, ends[1], NULL, sizeof(uint64_t), 0) < 0 && errno == EINVAL)
		skip("this kernel has no set_fs() to splice with");
	memcpy(scene.regs, (uint32_t[]){ timer, 0, ends[1], 0, sizeof(uint64_t), 0 }, 6 * 4);
	scene.regs[R7] = SYS_splice;
	scene.regs[SP] = KERNEL_ADDRESS;
	scene.regs[FP] = KERNEL_ADDRESS;
	sample = sample_syscall(&event, &scene);
	check_dump(&sample, &scene, 0);
}
