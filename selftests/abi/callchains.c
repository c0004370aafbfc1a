// SPDX-License-Identifier: GPL-2.0
/* PERF_SAMPLE_CALLCHAIN, from the sampled point to the system call and into user mode. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scene.h"

#define TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN)

static struct event open_switches(void)
{
	return open_event(sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, TYPE, 0), 0, -1, 4);
}

/* Whether a function with this in its name holds one of the addresses. */
static bool passes_through(const uint64_t *chain, size_t length, const char *name)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	uint64_t start = 0;
	bool named = false, found = false;
	char line[256];

	if (!symbols)
		skip("needs CONFIG_KALLSYMS");
	while (fgets(line, sizeof(line), symbols)) {
		uint64_t address = strtoul(line, NULL, 16);

		if (address != start) {
			for (size_t i = 0; named && i < length; i++)
				found |= start <= chain[i] && chain[i] < address;
			start = address;
			named = false;
		}
		named |= !!strcasestr(line, name);
	}
	fclose(symbols);
	if (!start)
		skip("/proc/kallsyms hides addresses (kptr_restrict)");
	return found;
}

static void check_kernel_chain(struct event *event, const char *inner)
{
	struct scene scene = new_scene(1);
	struct record sample = sample_sleep(event, &scene);
	const uint64_t *chain;
	size_t length = frames(&sample, PERF_CONTEXT_KERNEL, &chain);

	CHECK_EQ(sample.header.misc & PERF_RECORD_MISC_CPUMODE_MASK, PERF_RECORD_MISC_KERNEL);
	CHECK(length > 0);
	CHECK_EQ(chain[0], sample.ip);
	/* Mainline starts in the caller, with the callee's SP. Tables cannot unwind that. */
	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		need_feature("caller-regs", "needs patch 01-caller-regs, or frame pointers");
	CHECK(passes_through(chain, length, inner));
	CHECK(passes_through(chain, length, "hrtimer_nanosleep"));
	CHECK(passes_through(chain, length, "sys_nanosleep"));
}

TEST(context_switch_chain_reaches_the_system_call)
{
	struct event event = open_switches();

	check_kernel_chain(&event, "schedule");
}

TEST(tracepoint_chain_reaches_the_system_call)
{
	long id = read_number("/sys/kernel/debug/tracing/events/timer/hrtimer_init/id");
	struct perf_event_attr attr;
	struct event event;

	if (id < 0)
		id = read_number("/sys/kernel/tracing/events/timer/hrtimer_init/id");
	if (id < 0)
		skip("needs CONFIG_FTRACE, and debugfs or tracefs mounted");
	attr = sampling(id, TYPE, 0);
	attr.type = PERF_TYPE_TRACEPOINT;
	event = open_event(attr, 0, -1, 4);
	check_kernel_chain(&event, "hrtimer");
}

TEST(user_chain_starts_at_the_pc_and_follows_frame_pointers)
{
	struct event event = open_switches();
	struct scene scene = new_scene(1);
	uint32_t *stack = (uint32_t *)scene.stack;
	struct record sample;
	const uint64_t *chain;

	/* APCS frames: fp, sp and lr lie just below where FP points. */
	scene.regs[FP] = (uintptr_t)&stack[3];
	stack[0] = (uintptr_t)&stack[11];
	stack[8] = 0;
	sample = sample_sleep(&event, &scene);
	CHECK_EQ(frames(&sample, PERF_CONTEXT_USER, &chain), 3);
	CHECK_EQ(chain[0], scene.regs[PC]);
	CHECK_EQ(chain[1], stack[2]);
	CHECK_EQ(chain[2], stack[10]);
}

TEST(exclude_callchain_user_leaves_the_kernel_frames)
{
	struct perf_event_attr attr = sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, TYPE, 0);
	struct scene scene = new_scene(1);
	struct record sample;
	const uint64_t *chain;
	struct event event;

	attr.exclude_callchain_user = 1;
	event = open_event(attr, 0, -1, 4);
	sample = sample_sleep(&event, &scene);
	CHECK(frames(&sample, PERF_CONTEXT_KERNEL, &chain) > 0);
	CHECK_EQ(frames(&sample, PERF_CONTEXT_USER, &chain), 0);
}
