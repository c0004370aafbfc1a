// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "client.h"

const struct armstack_open everything = {
	.events = ALL_EVENTS,
	.flags = ARMSTACK_ALL_PROCESSES | ARMSTACK_DATA_MAPPINGS,
	.stack_size = 512,
	.ring_size = ARMSTACK_MIN_RING_SIZE,
	.clock_period = 4000000,
	.fault_period = 1,
};

int command(int fd, unsigned long number, const void *argument)
{
	return ioctl(fd, number, argument) < 0 ? errno : 0;
}

int open_device(void)
{
	int fd = open(DEVICE, O_RDWR);

	MUST(fd >= 0);
	return fd;
}

int greeted(void)
{
	struct armstack_hello hello = { .helper_version = ARMSTACK_ABI_VERSION };
	int fd = open_device();

	EXPECT(command(fd, ARMSTACK_HELLO, &hello), 0);
	return fd;
}

int opened(const struct armstack_open *request)
{
	int fd = greeted();

	EXPECT(command(fd, ARMSTACK_OPEN, request), 0);
	return fd;
}

int started(const struct armstack_open *request)
{
	int fd = opened(request);

	EXPECT(command(fd, ARMSTACK_START, NULL), 0);
	return fd;
}

static void check_sample(const struct armstack_sample *sample)
{
	EXPECT(sample->record.size >= sizeof(*sample), true);
	EXPECT(sample->nr_kernel_frames <= ARMSTACK_MAX_KERNEL_FRAMES, true);
	EXPECT(sample->nr_user_frames <= ARMSTACK_MAX_USER_FRAMES, true);
	EXPECT(sizeof(*sample) + 4 * sample->nr_kernel_frames +
			       sizeof(struct unwind_java_frame) * sample->nr_java_frames +
			       sizeof(struct unwind_frame) * sample->nr_user_frames <=
		       sample->record.size,
	       true);
}

static bool has_string_at(const struct armstack_record *record, size_t offset)
{
	return record->size > offset && memchr((char *)record + offset, 0, record->size - offset);
}

void tally_records(const void *bytes, size_t size, struct tally *tally)
{
	while (size) {
		const struct armstack_record *record = bytes;

		EXPECT(size >= sizeof(*record) && record->size >= sizeof(*record), true);
		EXPECT(record->size <= size &&
			       record->size <= ARMSTACK_RECORD_LIMIT(ARMSTACK_MAX_RING_SIZE),
		       true);
		EXPECT(record->size % 8, 0);
		EXPECT(record->type < ARRAY_SIZE(tally->of_type), true);
		if (record->type < ARMSTACK_NR_EVENTS) {
			check_sample(bytes);
			tally->samples++;
		} else if (record->type == ARMSTACK_NAME || record->type == ARMSTACK_EXEC) {
			EXPECT(has_string_at(record, offsetof(struct armstack_name, name)), true);
		} else if (record->type == ARMSTACK_MAPPING) {
			EXPECT(has_string_at(record, sizeof(struct armstack_mapping)), true);
		} else if (record->type == ARMSTACK_LOST) {
			tally->lost += record->value;
		}
		tally->of_type[record->type]++;
		bytes += record->size;
		size -= record->size;
	}
}

void drain(int fd, struct tally *tally)
{
	static uint64_t buffer[2 * ARMSTACK_MAX_RECORD_SIZE / 8];
	struct armstack_collect collect = {};
	ssize_t size;

	EXPECT(command(fd, ARMSTACK_COLLECT, &collect), 0);
	while ((size = read(fd, buffer, sizeof(buffer))) > 0)
		tally_records(buffer, size, tally);
	MUST(size == 0);
}

int installed_hooks(void)
{
	return atoi(read_text("/sys/module/armstack/parameters/hooks"));
}
