// SPDX-License-Identifier: GPL-2.0
/* What perf_event_open() accepts and refuses, with mainline's error numbers. */
#include <errno.h>
#include <stddef.h>
#include <string.h>

#include "scene.h"

static struct perf_event_attr valid(void)
{
	struct perf_event_attr attr = sampling(PERF_COUNT_SW_PAGE_FAULTS, USER_STATE, 64);

	CHECK_EQ(refusal(&attr, 0, -1), 0);
	return attr;
}

TEST(bad_register_masks_are_refused)
{
	struct perf_event_attr attr = valid();

	attr.sample_regs_user = 0;
	CHECK_EQ(refusal(&attr, 0, -1), EINVAL);
	for (int bit = NR_REGS; bit < 64; bit++) {
		attr.sample_regs_user = 1ULL << bit | 1;
		CHECK_EQ(refusal(&attr, 0, -1), EINVAL);
	}
}

TEST(bad_dump_sizes_are_refused)
{
	static const uint32_t sizes[] = { 1, 4, 12, 65532, 65535, 65536, 65544, 1U << 31, -8U };
	struct perf_event_attr attr = valid();

	for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
		attr.sample_stack_user = sizes[i];
		CHECK_EQ(refusal(&attr, 0, -1), EINVAL);
	}
}

TEST(mask_and_size_count_only_with_their_sample_bits)
{
	struct perf_event_attr attr = valid();

	attr.sample_type = PERF_SAMPLE_IP;
	attr.sample_regs_user = -1;
	attr.sample_stack_user = -1;
	CHECK_EQ(refusal(&attr, 0, -1), 0);
}

TEST(unknown_bits_are_refused)
{
	struct perf_event_attr attr = valid();
	uint64_t *flags =
		(uint64_t *)((char *)&attr + offsetof(struct perf_event_attr, read_format)) + 1;

	attr.sample_type |= 1ULL << 50;
	CHECK_EQ(refusal(&attr, 0, -1), EINVAL);
	attr = valid();
	*flags |= 1ULL << 63;
	CHECK_EQ(refusal(&attr, 0, -1), EINVAL);
}

TEST(shorter_attributes_still_work)
{
	static const uint32_t sizes[] = { 0, PERF_ATTR_SIZE_VER0, PERF_ATTR_SIZE_VER1,
					  PERF_ATTR_SIZE_VER2 };
	struct scene scene = new_scene(1);

	for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
		struct perf_event_attr attr =
			sampling(PERF_COUNT_SW_PAGE_FAULTS, PERF_SAMPLE_IP, 0);
		size_t used = sizes[i] ?: PERF_ATTR_SIZE_VER0;
		struct event event;

		attr.size = sizes[i];
		memset((char *)&attr + used, 0xff, sizeof(attr) - used);
		event = open_event(attr, 0, -1, 1);
		CHECK_EQ(sample_fault(&event, &scene).ip, (uintptr_t)known_load_at);
	}
}

TEST(members_past_the_stated_size_read_as_zero)
{
	struct perf_event_attr attr = valid();

	attr.sample_stack_user = 1;
	attr.size = offsetof(struct perf_event_attr, sample_stack_user);
	CHECK_EQ(refusal(&attr, 0, -1), 0);
	attr.size = offsetof(struct perf_event_attr, sample_regs_user);
	CHECK_EQ(refusal(&attr, 0, -1), EINVAL);
}

TEST(longer_attributes_must_end_in_zeroes)
{
	struct {
		struct perf_event_attr attr;
		uint8_t future[512];
	} longer = { .attr = valid() };

	longer.attr.size = sizeof(longer);
	CHECK_EQ(refusal(&longer.attr, 0, -1), 0);
	longer.future[sizeof(longer.future) - 1] = 1;
	CHECK_EQ(refusal(&longer.attr, 0, -1), E2BIG);
	CHECK(longer.attr.size >= PERF_ATTR_SIZE_VER3 && longer.attr.size < sizeof(longer));
}
