// SPDX-License-Identifier: GPL-2.0
/* /dev/armstack is for root alone, and refuses every bad command, length and pointer. */
#include <fcntl.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "client.h"

#define NOBODY 65534
#define NO_SUCH_PID 32000
#define SYSLOG_READ_ALL 3

static uint64_t buffer[ARMSTACK_MAX_RECORD_SIZE / 8];

static const unsigned long commands[] = {
	ARMSTACK_HELLO, ARMSTACK_EXPLAIN, ARMSTACK_OPEN, ARMSTACK_WATCH, ARMSTACK_START,
	ARMSTACK_STOP,	ARMSTACK_COLLECT, ARMSTACK_LOOK, ARMSTACK_READ,
};

static int read_error(int fd, void *to, size_t size)
{
	return read(fd, to, size) < 0 ? errno : 0;
}

static void take_faults(int count)
{
	char *pages = map_pages(count, MAP_PRIVATE, -1);

	write_pages(pages, count);
	munmap(pages, count * PAGE);
}

/* The module leaves out the process that asked, so a child asks, and this one is recorded. */
static int opened_by_child(const struct armstack_open *request)
{
	int fd = greeted(), status;

	if (!fork())
		_exit(command(fd, ARMSTACK_OPEN, request));
	MUST(wait(&status) > 0);
	EXPECT(status, 0);
	return fd;
}

static int recording(const struct armstack_open *request)
{
	int fd = opened_by_child(request);

	EXPECT(command(fd, ARMSTACK_START, NULL), 0);
	return fd;
}

static void expect_to_record(int fd)
{
	struct tally tally = {};

	drain(fd, &tally);
	tally = (struct tally){};
	take_faults(10);
	drain(fd, &tally);
	EXPECT(tally.of_type[ARMSTACK_TIMED_FAULT] >= 10, true);
}

static int open_as_nobody(void)
{
	int status;

	if (!fork()) {
		MUST(!setgid(NOBODY) && !setuid(NOBODY));
		_exit(open(DEVICE, O_RDONLY) < 0 ? errno : 0);
	}
	MUST(wait(&status) > 0);
	return WEXITSTATUS(status);
}

/* A device manager may give the file any mode. */
static void root_alone(void)
{
	EXPECT(open_as_nobody(), EACCES);
	MUST(!chmod(DEVICE, 0666));
	EXPECT(open_as_nobody(), EPERM);
	MUST(!chmod(DEVICE, 0600));
}

static void wrong_version(void)
{
	struct armstack_hello hello = { .helper_version = 4711 };
	int fd = open_device();

	EXPECT(command(fd, ARMSTACK_HELLO, &hello), EPROTO);
	EXPECT(hello.module_version, ARMSTACK_ABI_VERSION);
	EXPECT(command(fd, ARMSTACK_OPEN, &everything), EPROTO);
	MUST(klogctl(SYSLOG_READ_ALL, (char *)buffer, sizeof(buffer) - 1) > 0);
	EXPECT(!!strstr((char *)buffer, "version 4711"), true);
}

static void unknown_commands(void)
{
	int fd = recording(&everything);

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		EXPECT(command(fd, commands[i] + (4 << _IOC_SIZESHIFT), buffer), ENOTTY);
		EXPECT(command(fd, commands[i] | _IOC_SIZEMASK << _IOC_SIZESHIFT, buffer), ENOTTY);
		EXPECT(command(fd, commands[i] ^ _IOC_READ << _IOC_DIRSHIFT, buffer), ENOTTY);
		EXPECT(command(fd, commands[i] ^ 1 << _IOC_TYPESHIFT, buffer), ENOTTY);
		EXPECT(command(fd, commands[i] | 0x80, buffer), ENOTTY);
	}
	EXPECT(write(fd, buffer, 8), -1);
	EXPECT(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED, true);
	expect_to_record(fd);
}

static void out_of_order(void)
{
	struct armstack_watch watch = { .pid = getpid() };
	int fd = open_device();

	for (size_t i = 1; i < ARRAY_SIZE(commands); i++)
		EXPECT(command(fd, commands[i], buffer), EPROTO);
	fd = greeted();
	EXPECT(command(fd, ARMSTACK_WATCH, &watch), ENXIO);
	EXPECT(command(fd, ARMSTACK_START, NULL), ENXIO);
	EXPECT(command(fd, ARMSTACK_STOP, NULL), ENXIO);
	EXPECT(command(fd, ARMSTACK_COLLECT, buffer), ENXIO);
	EXPECT(command(fd, ARMSTACK_LOOK, &watch.pid), ENXIO);
	EXPECT(read_error(fd, buffer, sizeof(buffer)), ENXIO);
	EXPECT(installed_hooks(), 0);

	fd = recording(&everything);
	EXPECT(command(fd, ARMSTACK_OPEN, &everything), EALREADY);
	EXPECT(command(fd, ARMSTACK_START, NULL), 0);
	expect_to_record(fd);
}

#define EXPECT_REFUSED(fd, field, value)                              \
	do {                                                          \
		struct armstack_open request = everything;            \
		request.field = (value);                              \
		EXPECT(command(fd, ARMSTACK_OPEN, &request), EINVAL); \
	} while (0)

static void bad_requests(void)
{
	int fd = greeted();

	EXPECT_REFUSED(fd, events, 1 << ARMSTACK_NR_EVENTS);
	EXPECT_REFUSED(fd, events, 0);
	EXPECT_REFUSED(fd, events, ~0U);
	EXPECT_REFUSED(fd, flags, 8);
	EXPECT_REFUSED(fd, rules_size, UNWIND_MIN_STORE / 2);
	EXPECT_REFUSED(fd, rules_size, UNWIND_MIN_STORE * 3);
	EXPECT_REFUSED(fd, rules_size, ARMSTACK_MAX_RULES_SIZE * 2);
	EXPECT_REFUSED(fd, reserved, 1);
	EXPECT_REFUSED(fd, stack_size, 12);
	EXPECT_REFUSED(fd, stack_size, ARMSTACK_MAX_STACK_SIZE + 8);
	EXPECT_REFUSED(fd, stack_size, -8U);
	EXPECT_REFUSED(fd, ring_size, 0);
	EXPECT_REFUSED(fd, ring_size, ARMSTACK_MIN_RING_SIZE / 2);
	EXPECT_REFUSED(fd, ring_size, ARMSTACK_MIN_RING_SIZE * 3);
	EXPECT_REFUSED(fd, ring_size, ARMSTACK_MAX_RING_SIZE * 2);
	EXPECT_REFUSED(fd, ring_size, 1U << 31);
	EXPECT_REFUSED(fd, clock_period, 0);
	EXPECT_REFUSED(fd, clock_period, ARMSTACK_MIN_CLOCK_PERIOD - 1);
	EXPECT_REFUSED(fd, clock_period, ~0ULL);
	EXPECT_REFUSED(fd, fault_period, 0);
	EXPECT(installed_hooks(), 0);

	EXPECT(command(fd, ARMSTACK_OPEN, &everything), 0);
	EXPECT(command(fd, ARMSTACK_WATCH, &(struct armstack_watch){ getpid(), 0 }), EINVAL);
}

static void rings_larger_than_memory(void)
{
	struct armstack_open request = everything;

	request.ring_size = ARMSTACK_MAX_RING_SIZE;
	EXPECT(command(greeted(), ARMSTACK_OPEN, &request), ENOMEM);
	EXPECT(installed_hooks(), 0);
}

static void bad_events_and_processes(void)
{
	struct armstack_open request = everything;
	const uint32_t absent[] = { 0, NO_SUCH_PID, INT32_MAX, UINT32_MAX };
	int fd;

	request.flags = 0;
	fd = opened_by_child(&request);
	EXPECT(command(fd, ARMSTACK_EXPLAIN, &(struct armstack_explain){ ARMSTACK_NR_EVENTS, "" }),
	       EINVAL);
	EXPECT(command(fd, ARMSTACK_EXPLAIN, &(struct armstack_explain){ ~0U, "" }), EINVAL);
	EXPECT(command(fd, ARMSTACK_WATCH, &(struct armstack_watch){ getpid(), 3 }), EINVAL);
	EXPECT(command(fd, ARMSTACK_WATCH, &(struct armstack_watch){ getpid(), 4 }), EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		EXPECT(command(fd, ARMSTACK_WATCH, &(struct armstack_watch){ absent[i], 0 }),
		       ESRCH);
	EXPECT(command(fd, ARMSTACK_WATCH, &(struct armstack_watch){ getpid(), 0 }), 0);
	EXPECT(command(fd, ARMSTACK_START, NULL), 0);
	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		EXPECT(command(fd, ARMSTACK_LOOK, &absent[i]), ESRCH);
	expect_to_record(fd);
}

static void memory_of_watched_processes(void)
{
	struct armstack_open request = everything;
	char *pages = map_pages(2, MAP_PRIVATE, -1);
	struct armstack_read read = { getpid(), (uintptr_t)pages + PAGE - 3, 8, "" };
	int fd;

	request.flags = 0;
	fd = opened_by_child(&request);
	memset(pages + PAGE - 3, 'e', 3);
	MUST(!munmap(pages + PAGE, PAGE));
	EXPECT(command(fd, ARMSTACK_READ, &read), ESRCH);
	EXPECT(command(fd, ARMSTACK_WATCH, &(struct armstack_watch){ getpid(), 0 }), 0);
	EXPECT(command(fd, ARMSTACK_READ, &read), 0);
	EXPECT(read.size, 3);
	EXPECT(memcmp(read.bytes, "eee", 3), 0);
	read.address = 0xc0008000;
	EXPECT(command(fd, ARMSTACK_READ, &read), 0);
	EXPECT(read.size, 0);
	read.size = sizeof(read.bytes) + 1;
	EXPECT(command(fd, ARMSTACK_READ, &read), EINVAL);
}

static void bad_pointers(void)
{
	char *pages = map_pages(2, MAP_PRIVATE, -1);
	/* Nothing, the last byte of a mapping, the kernel, and the end of all memory. */
	void *const pointers[] = { NULL, pages + PAGE - 1, (void *)0xc0008000, (void *)-2 };
	int fresh = greeted(), ready = opened(&everything), fd = recording(&everything);

	MUST(!mprotect(pages + PAGE, PAGE, PROT_NONE));
	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		EXPECT(command(fresh, ARMSTACK_HELLO, pointers[i]), EFAULT);
		EXPECT(command(fresh, ARMSTACK_EXPLAIN, pointers[i]), EFAULT);
		EXPECT(command(fresh, ARMSTACK_OPEN, pointers[i]), EFAULT);
		EXPECT(command(ready, ARMSTACK_WATCH, pointers[i]), EFAULT);
		EXPECT(command(fd, ARMSTACK_LOOK, pointers[i]), EFAULT);
		EXPECT(command(fd, ARMSTACK_COLLECT, pointers[i]), EFAULT);
		take_faults(1);
		EXPECT(command(fd, ARMSTACK_COLLECT, buffer), 0);
		EXPECT(read_error(fd, pointers[i], sizeof(buffer)), EFAULT);
	}
	MUST(!mprotect(pages, PAGE, PROT_READ));
	EXPECT(command(fd, ARMSTACK_COLLECT, pages), EFAULT);
	EXPECT(command(fresh, ARMSTACK_EXPLAIN, pages), EFAULT);
	expect_to_record(fd);
}

static void short_reads(void)
{
	int fd = recording(&everything);
	struct tally tally = {};

	take_faults(10);
	EXPECT(command(fd, ARMSTACK_COLLECT, buffer), 0);
	memset(buffer, 0xee, sizeof(buffer));
	for (size_t size = 1; size < sizeof(struct armstack_record); size++)
		EXPECT(read_error(fd, buffer, size), EMSGSIZE);
	EXPECT(((uint8_t *)buffer)[0], 0xee);
	drain(fd, &tally);
	EXPECT(tally.of_type[ARMSTACK_TIMED_FAULT] >= 10, true);
}

/* The module's own copy then faults, and so enters its hooks. */
static void read_into_untouched_memory(void)
{
	const int count = ARMSTACK_MAX_RECORD_SIZE / PAGE;
	char *pages = map_pages(count, MAP_PRIVATE, -1);
	int fd = recording(&everything);
	struct tally tally = {};
	ssize_t size;

	take_faults(20);
	EXPECT(command(fd, ARMSTACK_COLLECT, buffer), 0);
	size = read(fd, pages, count * PAGE);
	EXPECT(size > PAGE, true);
	tally_records(pages, size, &tally);
}

static void full_ring(void)
{
	struct armstack_open request = everything;
	struct tally tally = {};
	int fd;

	request.events = 1 << ARMSTACK_TIMED_FAULT;
	request.flags = 0;
	fd = opened_by_child(&request);
	EXPECT(command(fd, ARMSTACK_WATCH, &(struct armstack_watch){ getpid(), 0 }), 0);
	EXPECT(command(fd, ARMSTACK_START, NULL), 0);
	take_faults(2000);
	EXPECT(command(fd, ARMSTACK_STOP, NULL), 0);
	drain(fd, &tally);
	drain(fd, &tally);
	ksft_print_msg("%lu samples, %lu lost\n", tally.samples, tally.lost);
	EXPECT(tally.samples && tally.lost, true);
	/* A few more are in this program's own code. */
	EXPECT(tally.samples + tally.lost - 2000 < 10, true);
}

/* If a sample takes longer than the period, a timer that does not yield never lets this end. */
static void fastest_clock_with_the_largest_stack(void)
{
	volatile char deep[ARMSTACK_MAX_STACK_SIZE];
	struct armstack_open request = everything;
	struct tally tally = {};
	uint64_t end = now_ns() + 30000000;
	int fd;

	request.stack_size = ARMSTACK_MAX_STACK_SIZE;
	request.clock_period = ARMSTACK_MIN_CLOCK_PERIOD;
	request.ring_size = 4 << 20;
	for (size_t i = 0; i < sizeof(deep); i += 256)
		deep[i] = 0;
	fd = recording(&request);
	while (now_ns() < end || !tally.of_type[ARMSTACK_CLOCK])
		drain(fd, &tally);
}

static void too_many_recorders(void)
{
	int fds[ARMSTACK_MAX_RECORDERS], last = greeted();

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = recording(&everything);
	EXPECT(command(last, ARMSTACK_OPEN, &everything), EUSERS);
	close(fds[0]);
	for (size_t i = 1; i < ARRAY_SIZE(fds); i++)
		expect_to_record(fds[i]);
	expect_to_record(recording(&everything));
}

static void nothing_is_left(void)
{
	EXPECT(installed_hooks(), 0);
	EXPECT(unload_module(), 0);
	EXPECT(access(DEVICE, F_OK), -1);
}

static const struct test tests[] = {
	{ "only root may open the file, whatever its mode", root_alone },
	{ "another version is refused, and both are named", wrong_version },
	{ "a command of another number, size or direction is refused", unknown_commands },
	{ "commands out of order are refused", out_of_order },
	{ "each field of a request is checked", bad_requests },
	{ "rings that would take most of the memory are refused", rings_larger_than_memory },
	{ "unknown events and processes are refused", bad_events_and_processes },
	{ "only the memory of watched processes can be read", memory_of_watched_processes },
	{ "bad pointers are refused", bad_pointers },
	{ "a read too short for a record is refused, and loses none", short_reads },
	{ "a read may fault", read_into_untouched_memory },
	{ "what a full ring drops is counted", full_ring },
	{ "the fastest clock leaves the program time to run",
	  fastest_clock_with_the_largest_stack },
	{ "one recorder too many is refused, and the others go on", too_many_recorders },
	{ "no hook and no file is left", nothing_is_left },
};

int main(void)
{
	require_module();
	MUST(!load_module(""));
	return run_tests(tests, ARRAY_SIZE(tests));
}
