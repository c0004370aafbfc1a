// SPDX-License-Identifier: GPL-2.0
/*
 * wrong_rules SAMPLES: hands the module seeded wrong rules while it samples a child whose registers
 * and stack are wrong too. Fails if a record is malformed, or holds what the child may not read.
 */
#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../record/programs/program.h"
#include "astray.h"
#include "capture/module/device.h"
#include "nonsense.h"

#define NR_PAGES 6
#define FORBIDDEN_PAGE 2
#define UNTOUCHED_PAGE 4
#define KERNEL_START 0xc0000000u
#define RING_SIZE (2 << 20)

static struct nonsense nonsense = { .seed = 1, .stack_size = NR_PAGES * UNWIND_PAGE };
static unsigned int nr_samples, nr_walked, nr_refused;

static void go_astray(uint32_t *stack)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (uint32_t round = 0;; round++) {
		uint32_t regs[4], at = round % (nonsense.stack_size / 4);

		nonsense.calm = NONSENSE_MAX_CALM - 1;
		if (at / 1024 != FORBIDDEN_PAGE && at / 1024 != UNTOUCHED_PAGE)
			stack[at] = nonsense_word(&nonsense);
		nonsense.calm = 0;
		for (int i = 0; i < 4; i++)
			regs[i] = nonsense_word(&nonsense);
		if (round % 4)
			regs[1] = nonsense.stack + 4 * (round * 997 % (nonsense.stack_size / 4));
		spin_astray(regs);
	}
}

static void check_miss(const struct armstack_miss *miss, const char *end)
{
	const struct armstack_piece *piece = (const void *)(miss + 1);
	uint32_t forbidden = nonsense.stack + FORBIDDEN_PAGE * UNWIND_PAGE;

	MUST(miss->nr_pieces <= ARMSTACK_MAX_PIECES);
	for (uint32_t i = 0; i < miss->nr_pieces; i++) {
		MUST(piece->start < KERNEL_START && piece->size <= KERNEL_START - piece->start);
		MUST(piece->start >= forbidden + UNWIND_PAGE ||
		     piece->start + piece->size <= forbidden);
		piece = (const void *)((const char *)(piece + 1) + piece->size);
		MUST((const char *)piece <= end);
	}
	nonsense.epoch = miss->epoch;
}

static void check_sample(const struct armstack_sample *sample)
{
	const struct unwind_frame *frames =
		(const void *)((const uint32_t *)(sample + 1) + sample->nr_kernel_frames);
	const char *end = (const char *)sample + sample->record.size;

	MUST(sample->nr_user_frames <= ARMSTACK_MAX_USER_FRAMES);
	MUST((const char *)(frames + sample->nr_user_frames) <= end);
	if (sample->verdict > UNWIND_LIVE_FULL)
		check_miss((const void *)(frames + sample->nr_user_frames), end);
	nr_samples++;
	nr_walked += sample->nr_user_frames > 1;
}

static void take_records(int fd)
{
	static uint64_t buffer[ARMSTACK_RECORD_LIMIT(RING_SIZE) / sizeof(uint64_t)];
	struct armstack_collect collected;
	ssize_t size;

	MUST(!ioctl(fd, ARMSTACK_COLLECT, &collected));
	while ((size = read(fd, buffer, sizeof(buffer))) > 0) {
		const struct armstack_record *record;

		for (ssize_t at = 0; at < size; at += record->size) {
			record = (const void *)((const char *)buffer + at);
			MUST(record->size >= sizeof(*record) &&
			     record->size <= (size_t)(size - at));
			if (record->type < ARMSTACK_NR_EVENTS)
				check_sample((const void *)record);
		}
	}
	MUST(!size);
}

static void give_lessons(int fd, int count)
{
	while (count--) {
		struct unwind_lesson lesson = nonsense_lesson(&nonsense);

		if (write(fd, &lesson, sizeof(lesson)) == sizeof(lesson))
			continue;
		MUST(errno == EINVAL);
		nr_refused++;
	}
}

static int start_session(pid_t child)
{
	struct armstack_open asked = {
		.events = 1 << ARMSTACK_CLOCK | 1 << ARMSTACK_WAIT,
		.flags = ARMSTACK_LARGE_COPIES,
		.stack_size = 4096,
		.ring_size = RING_SIZE,
		.clock_period = 100000,
		.fault_period = 1,
	};
	struct unwind_lesson lesson = { .type = 0 };
	int fd;

	MUST(!device_open(&fd));
	MUST(write(fd, &lesson, sizeof(lesson)) < 0 && errno == ENXIO);
	MUST(!ioctl(fd, ARMSTACK_OPEN, &asked));
	MUST(write(fd, &lesson, sizeof(lesson) - 1) < 0 && errno == EINVAL);
	MUST(syscall(SYS_write, fd, NULL, sizeof(lesson)) < 0 && errno == EFAULT);
	MUST(!ioctl(fd, ARMSTACK_WATCH, &(struct armstack_watch){ child, 0 }));
	MUST(!ioctl(fd, ARMSTACK_START));
	return fd;
}

int main(int argc, char **argv)
{
	uint32_t *stack = mmap(NULL, nonsense.stack_size, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned int wanted = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
	int fd;

	MUST(wanted && stack != MAP_FAILED);
	nonsense.code = (uintptr_t)spin_astray;
	nonsense.stack = (uintptr_t)stack;
	nonsense.calm = NONSENSE_MAX_CALM / 2;
	for (uint32_t at = 0; at < nonsense.stack_size / 4; at++)
		if (at / 1024 != UNTOUCHED_PAGE)
			stack[at] = nonsense_word(&nonsense);
	MUST(!mprotect(stack + FORBIDDEN_PAGE * 1024, UNWIND_PAGE, PROT_NONE));
	nonsense.pid = fork();
	if (!nonsense.pid)
		go_astray(stack);

	fd = start_session(nonsense.pid);
	for (uint32_t round = 0; nr_samples < wanted; round++) {
		nonsense.calm = round / 4 % NONSENSE_MAX_CALM;
		give_lessons(fd, 200);
		nap(4);
		take_records(fd);
	}
	MUST(!kill(nonsense.pid, SIGKILL) && wait(NULL) > 0 && !close(fd));
	printf("%u samples, %u walked, %u lessons refused\n", nr_samples, nr_walked, nr_refused);
	return 0;
}
