// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scene.h"

struct scene new_scene(size_t stack_pages)
{
	struct scene scene = {
		.stack = map_pages(stack_pages + 1),
		.stack_size = stack_pages * getpagesize(),
	};

	for (size_t i = 0; i < scene.stack_size + getpagesize(); i++)
		scene.stack[i] = mrand48();
	CHECK(!mprotect(scene.stack + scene.stack_size, getpagesize(), PROT_NONE));
	for (int reg = 0; reg < NR_REGS; reg++)
		scene.regs[reg] = mrand48();
	scene.regs[SP] = (uintptr_t)scene.stack;
	return scene;
}

void fault(const struct event *event, struct scene *scene)
{
	static void *page;

	if (!page)
		page = map_pages(1);
	scene->regs[0] = (uintptr_t)page;
	scene->regs[PC] = (uintptr_t)known_load_at;

	/* A rehearsal takes the faults on this code and its data, which leaves just ours. */
	disable(event);
	known_load(scene->regs);
	CHECK(!madvise(page, 1, MADV_DONTNEED));
	enable(event);
	known_load(scene->regs);
	disable(event);
}

struct record sample_fault(struct event *event, struct scene *scene)
{
	struct record sample, extra;

	fault(event, scene);
	CHECK(next_sample(event, &sample));
	CHECK(!next_sample(event, &extra));
	return sample;
}

static long times_blocked(void)
{
	struct rusage usage;

	CHECK(!getrusage(RUSAGE_SELF, &usage));
	return usage.ru_nvcsw;
}

struct record sample_syscall(struct event *event, struct scene *scene)
{
	struct record sample;

	scene->regs[PC] = (uintptr_t)known_syscall_at + 4;
	/* A preemption gives a sample too, and may outlast the wait. Try until there is none. */
	for (int attempt = 0; attempt < 100; attempt++) {
		long before = times_blocked();
		int samples = 0;

		enable(event);
		CHECK(known_syscall(scene->regs) >= 0);
		disable(event);
		while (next_sample(event, &sample))
			samples++;
		if (samples == 1 && times_blocked() > before)
			return sample;
	}
	CHECK(!"the system call gives one sample");
	return sample;
}

struct record sample_sleep(struct event *event, struct scene *scene)
{
	static const int32_t ten_ms[] = { 0, 10000000 };

	scene->regs[0] = (uintptr_t)ten_ms;
	scene->regs[1] = 0;
	scene->regs[R7] = SYS_nanosleep;
	return sample_syscall(event, scene);
}

void check_regs(const struct record *sample, const struct scene *scene, uint32_t mask)
{
	CHECK_EQ(sample->abi, PERF_SAMPLE_REGS_ABI_32);
	for (int reg = 0; reg < NR_REGS; reg++) {
		if (mask >> reg & 1)
			CHECK_EQ(sample->regs[reg], scene->regs[reg]);
	}
}

void check_stack(const struct record *sample, const struct scene *scene, size_t size)
{
	size_t offset = scene->regs[SP] - (uintptr_t)scene->stack;

	CHECK_EQ(sample->dyn_size, size);
	CHECK(!memcmp(sample->stack, scene->stack + offset, size));
}
