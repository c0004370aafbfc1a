// SPDX-License-Identifier: GPL-2.0
/* Known registers and stack bytes come back exactly. */
#include <stdlib.h>
#include <unistd.h>

#include "scene.h"

#define FAULTS PERF_COUNT_SW_PAGE_FAULTS

TEST(regs_and_stack_at_a_page_fault)
{
	struct event event = open_event(sampling(FAULTS, USER_STATE, 8192), 0, -1, 4);
	struct scene scene = new_scene(3);
	struct record sample = sample_fault(&event, &scene);

	check_regs(&sample, &scene, ALL_REGS);
	check_stack(&sample, &scene, 8192);
}

static void sample_a_sleep(void)
{
	struct event event =
		open_event(sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, USER_STATE, 8192), 0, -1, 16);
	struct scene scene = new_scene(3);
	struct record sample = sample_sleep(&event, &scene);

	check_regs(&sample, &scene, ALL_REGS);
	check_stack(&sample, &scene, 8192);
}

TEST(regs_and_stack_at_a_context_switch)
{
	sample_a_sleep();
}

TEST(regs_and_stack_without_privilege)
{
	unprivileged(sample_a_sleep);
}

TEST(regs_and_stack_at_a_timer_interrupt)
{
	struct perf_event_attr attr = sampling(PERF_COUNT_SW_CPU_CLOCK, USER_STATE, 256);
	struct scene scene = new_scene(1);
	struct record sample;
	struct event event;
	int seen = 0;

	attr.sample_period = 1000000;
	event = open_event(attr, 0, -1, 16);
	enable(&event);
	scene.regs[0] = 1000000;
	for (int round = 0; seen < 20; round++) {
		CHECK(round < 5000);
		known_spin(scene.regs);
		while (next_sample(&event, &sample)) {
			if (sample.regs[PC] - (uintptr_t)known_spin_at > 4)
				continue;
			check_regs(&sample, &scene, ALL_REGS & ~(1 << 0 | 1 << PC));
			check_stack(&sample, &scene, 256);
			seen++;
		}
	}
}

static struct scene inherited;

static void sample_inherited_stack(void)
{
	struct event event =
		open_event(sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, USER_STATE, 16384), 0, -1, 16);
	struct record sample = sample_sleep(&event, &inherited);

	need_feature("aged-pages", "needs patch 14-aged-pages");
	check_stack(&sample, &inherited, inherited.stack_size - 12);
}

TEST(stack_that_a_child_has_not_touched_since_fork)
{
	inherited = new_scene(3);
	inherited.regs[SP] += 12;
	reap(spawn(sample_inherited_stack));
}

static void check_one_fault(struct perf_event_attr attr, struct scene *scene)
{
	struct event event = open_event(attr, 0, -1, 1);
	struct record sample = sample_fault(&event, scene);

	if (attr.sample_type & PERF_SAMPLE_IP)
		CHECK_EQ(sample.ip, scene->regs[PC]);
	if (attr.sample_type & PERF_SAMPLE_TID)
		CHECK_EQ(sample.tid, getpid());
	if (attr.sample_type & PERF_SAMPLE_ADDR)
		CHECK_EQ(sample.addr, scene->regs[0]);
	if (attr.sample_type & PERF_SAMPLE_REGS_USER)
		check_regs(&sample, scene, attr.sample_regs_user);
	if (attr.sample_type & PERF_SAMPLE_STACK_USER)
		check_stack(&sample, scene, attr.sample_stack_user);
	close_event(&event);
}

/* The first event of a kind patches the kernel's code, which is slow. This one stays. */
static void hold_first_event(void)
{
	open_event(sampling(FAULTS, PERF_SAMPLE_CALLCHAIN, 0), 0, -1, 1);
}

TEST(register_masks)
{
	struct perf_event_attr attr = sampling(FAULTS, USER_STATE, 64);
	struct scene scene = new_scene(1);

	hold_first_event();
	for (int i = 0; i < NR_REGS + 100; i++) {
		attr.sample_regs_user = i < NR_REGS ? 1 << i : 1 + lrand48() % ALL_REGS;
		check_one_fault(attr, &scene);
	}
}

TEST(every_mix_of_sample_bits)
{
	static const uint64_t ours[] = { PERF_SAMPLE_REGS_USER, PERF_SAMPLE_STACK_USER,
					 USER_STATE };
	struct scene scene = new_scene(1);

	hold_first_event();
	for (uint64_t older = 0; older < PERF_SAMPLE_BRANCH_STACK; older++) {
		for (size_t i = 0; i < ARRAY_LEN(ours); i++)
			check_one_fault(sampling(FAULTS, older | ours[i], 40), &scene);
	}
}

TEST(records_across_the_ring_wrap)
{
	/* Records of an odd number of words start at every word of the ring in turn. */
	struct event event = open_event(sampling(FAULTS, USER_STATE, 1000), 0, -1, 2);
	struct scene scene = new_scene(2);

	for (size_t i = 0; i < event.size / 8; i++) {
		struct record sample;

		scene.regs[SP] = (uintptr_t)scene.stack + 4 * i;
		scene.regs[1 + i % 12] = mrand48();
		sample = sample_fault(&event, &scene);
		CHECK_EQ(sample.header.size % 16, 8);
		check_regs(&sample, &scene, ALL_REGS);
		check_stack(&sample, &scene, 1000);
	}
}

TEST(dump_shrinks_to_the_16_bit_record_limit)
{
	struct scene scene = new_scene(17);

	hold_first_event();
	for (uint32_t asked = LARGEST_RECORD - 256; asked <= LARGEST_RECORD; asked += 8) {
		uint64_t type = USER_STATE | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN;
		struct event event = open_event(sampling(FAULTS, type, asked), 0, -1, 32);
		struct record sample = sample_fault(&event, &scene);

		CHECK(sample.stack_size == asked || sample.header.size == LARGEST_RECORD);
		check_regs(&sample, &scene, ALL_REGS);
		check_stack(&sample, &scene, sample.stack_size);
		close_event(&event);
	}
}

TEST(record_larger_than_the_ring_is_counted_as_lost)
{
	struct event event = open_event(sampling(FAULTS, USER_STATE, 8192), 0, -1, 1);
	struct scene scene = new_scene(3);
	struct record record;

	fault(&event, &scene);
	CHECK(!next_record(&event, &record));
	/* With no stack to dump, the next sample fits. */
	scene.regs[SP] = 0;
	fault(&event, &scene);
	CHECK(next_record(&event, &record));
	CHECK_EQ(record.lost, 1);
}
