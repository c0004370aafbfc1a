// SPDX-License-Identifier: GPL-2.0
/* Timers that are started on a CPU while it goes down, and closed once it has gone. */
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event.h"

#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
#define CYCLES 10
#define NR_KEPT 8

static int open_timer(int cpu, int group, bool enabled)
{
	struct perf_event_attr attr = sampling(PERF_COUNT_SW_CPU_CLOCK, PERF_SAMPLE_TID, 0);

	attr.sample_period = 1000000;
	attr.disabled = !enabled;
	return syscall(SYS_perf_event_open, &attr, -1, cpu, group, 0);
}

static uint64_t count_of(int fd)
{
	uint64_t count;

	CHECK_EQ(read(fd, &count, sizeof(count)), sizeof(count));
	return count;
}

static void unplug(void)
{
	CHECK(write_number(CPU1_ONLINE, 0));
}

/* New events take the memory of the closed ones, which shows up a timer that still uses it. */
static void check_that_timers_work(void)
{
	int fds[2 * NR_KEPT];

	usleep(100000);
	for (size_t i = 0; i < ARRAY_LEN(fds); i++)
		fds[i] = open_timer(0, -1, true);
	usleep(20000);
	for (size_t i = 0; i < ARRAY_LEN(fds); i++) {
		CHECK(count_of(fds[i]) > 0);
		close(fds[i]);
	}
}

/* Calls race() over and over while the CPU goes down. The first event leads the second. */
static void unplug_during(void (*race)(int *fds))
{
	struct perf_event_attr patched = sampling(PERF_COUNT_SW_PAGE_FAULTS, PERF_SAMPLE_TID, 0);

	need_root();
	if (read_number(CPU1_ONLINE) != 1)
		skip("needs a second CPU and CONFIG_HOTPLUG_CPU");
	/* An unpatched kernel, which this could hang, refuses the flag. */
	patched.context_switch = 1;
	CHECK_EQ(refusal(&patched, 0, -1), 0);
	pin_to_cpu(0);

	for (int cycle = 0; cycle < CYCLES; cycle++) {
		int fds[NR_KEPT], status;
		pid_t child;

		for (int i = 0; i < NR_KEPT; i++) {
			fds[i] = open_timer(1, i == 1 ? fds[0] : -1, i < 2);
			CHECK(fds[i] >= 0);
		}
		child = spawn(unplug);
		while (!waitpid(child, &status, WNOHANG))
			race(fds);
		CHECK_EQ(status, 0);
		for (int i = 0; i < NR_KEPT; i++)
			close(fds[i]);
		check_that_timers_work();
		CHECK(write_number(CPU1_ONLINE, 1));
	}
}

static void enable_one(int *fds)
{
	ioctl(fds[2], PERF_EVENT_IOC_ENABLE, 0);
}

TEST(event_enabled_while_its_cpu_goes_down)
{
	unplug_during(enable_one);
}

static void replace_one(int *fds)
{
	static unsigned int round;
	int *slot = &fds[2 + round++ % (NR_KEPT - 2)], fd = open_timer(1, -1, true);

	if (fd < 0)
		return;
	close(*slot);
	*slot = fd;
}

TEST(event_opened_while_its_cpu_goes_down)
{
	unplug_during(replace_one);
}
