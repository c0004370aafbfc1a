// SPDX-License-Identifier: GPL-2.0
/* Kernel threads, exec, exit, CPU hotplug, and other users' processes. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "scene.h"

#define TYPE (USER_STATE | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN)
#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
#define EXEC_MARK "ABI_TEST_SLEEP_AND_EXIT"

static struct event watch_cpu(int cpu)
{
	struct perf_event_attr attr = sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, TYPE, 64);

	need_root();
	pin_to_cpu(cpu);
	attr.disabled = 0;
	attr.context_switch = 1;
	return open_event(attr, -1, cpu, 64);
}

static bool is_kernel_thread(uint32_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u", pid);
	if (!pid || access(path, F_OK))
		return !pid;
	snprintf(path, sizeof(path), "/proc/%u/exe", pid);
	return readlink(path, path + sizeof(path) - 1, 1) < 0 && errno == ENOENT;
}

/* Returns how many samples came from kernel threads. */
static int check_kernel_threads(struct event *event)
{
	struct record sample;
	const uint64_t *chain;
	int seen = 0;

	disable(event);
	while (next_sample(event, &sample)) {
		if (!is_kernel_thread(sample.pid))
			continue;
		CHECK_EQ(sample.abi, PERF_SAMPLE_REGS_ABI_NONE);
		CHECK_EQ(sample.stack_size, 0);
		CHECK_EQ(frames(&sample, PERF_CONTEXT_USER, &chain), 0);
		CHECK(frames(&sample, PERF_CONTEXT_KERNEL, &chain) > 0);
		seen++;
	}
	return seen;
}

TEST(kernel_threads_have_no_user_state)
{
	struct event event = watch_cpu(0);

	/* The idle task, at least. Closing an event leaves work for others. */
	for (int i = 0; i < 10; i++) {
		CHECK_EQ(refusal(&event.attr, 0, -1), 0);
		usleep(10000);
	}
	CHECK(check_kernel_threads(&event) > 0);
}

static int gate[2];

/* The image that the exec test starts. */
static void __attribute__((constructor)) sleep_and_exit(void)
{
	if (getenv(EXEC_MARK)) {
		static const int32_t nap[] = { 0, 50000000 };
		struct scene scene = new_scene(1);

		scene.regs[0] = (uintptr_t)nap;
		scene.regs[1] = 0;
		scene.regs[R7] = SYS_nanosleep;
		_exit(known_syscall(scene.regs));
	}
}

static void exec_at_the_gate(void)
{
	char go;

	CHECK_EQ(read(gate[0], &go, 1), 1);
	execle("/proc/self/exe", "abi", NULL, (char *[]){ EXEC_MARK "=1", NULL });
	CHECK(!"exec works");
}

TEST(exec_enables_the_event_and_samples_show_the_new_image)
{
	struct perf_event_attr attr = sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, TYPE, 64);
	struct record sample;
	struct event event;
	int sleeps = 0;
	pid_t child;

	CHECK(!pipe(gate));
	child = spawn(exec_at_the_gate);
	attr.enable_on_exec = 1;
	event = open_event(attr, child, -1, 16);
	CHECK_EQ(write(gate[1], "", 1), 1);
	reap(child);
	while (next_sample(&event, &sample)) {
		CHECK_EQ(sample.pid, child);
		sleeps += sample.regs[R7] == SYS_nanosleep && sample.dyn_size == 64;
	}
	CHECK(sleeps > 0);
}

TEST(a_new_name_is_not_an_exec)
{
	struct perf_event_attr attr = sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_SAMPLE_TID, 0);
	struct record sample;
	struct event event;

	attr.enable_on_exec = 1;
	event = open_event(attr, 0, -1, 1);
	CHECK(!prctl(PR_SET_NAME, "renamed"));
	usleep(20000);
	CHECK(!next_sample(&event, &sample));
}

static void leave(void)
{
}

TEST(an_exiting_task_gives_no_stack_and_is_not_taken_for_idle)
{
	struct event event = watch_cpu(0);
	struct record sample;
	int last_switches = 0;

	/* Nobody waits for these, so each is released before its last switch. */
	signal(SIGCHLD, SIG_IGN);
	for (int i = 0; i < 10; i++) {
		spawn(leave);
		usleep(20000);
	}
	disable(&event);
	while (next_sample(&event, &sample)) {
		if (sample.tid != UINT32_MAX)
			continue;
		CHECK_EQ(sample.dyn_size, 0);
		last_switches++;
	}
	CHECK(last_switches > 0);
}

static void nap_forever(void)
{
	for (;;)
		usleep(1000);
}

TEST(cpu_hotplug_while_sampling)
{
	struct event on_cpu0, on_cpu1, on_task;
	struct scene scene = new_scene(1);
	struct record sample;

	need_root();
	if (read_number(CPU1_ONLINE) != 1)
		skip("needs a second CPU and CONFIG_HOTPLUG_CPU");
	on_cpu1 = watch_cpu(1);
	on_task = open_event(on_cpu1.attr, spawn(nap_forever), -1, 64);
	on_cpu0 = watch_cpu(0);
	for (int i = 0; i < 3; i++) {
		usleep(20000);
		CHECK(write_number(CPU1_ONLINE, 0));
		usleep(20000);
		CHECK(write_number(CPU1_ONLINE, 1));
	}
	CHECK(check_kernel_threads(&on_cpu0) > 0);
	CHECK(check_kernel_threads(&on_cpu1) > 0);
	CHECK(next_sample(&on_task, &sample));
	close_event(&on_cpu1);

	pin_to_cpu(1);
	on_task = open_event(sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, TYPE, 64), 0, 1, 4);
	sample = sample_sleep(&on_task, &scene);
	check_regs(&sample, &scene, ALL_REGS);
}

static void aim_at_others(void)
{
	struct perf_event_attr attr = sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, TYPE, 64);

	attr.context_switch = 1;
	CHECK_EQ(refusal(&attr, 0, -1), 0);
	CHECK_EQ(refusal(&attr, getppid(), -1), EACCES);
	CHECK_EQ(refusal(&attr, -1, 0), EACCES);
}

TEST(another_users_process_is_out_of_reach)
{
	unprivileged(aim_at_others);
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	signals += number == SIGIO;
}

static void *spin_until_signalled(void *unused)
{
	while (!signals && clock() < 2 * CLOCKS_PER_SEC)
		;
	return unused;
}

TEST(inherited_events_send_signals)
{
	struct perf_event_attr attr = sampling(PERF_COUNT_SW_TASK_CLOCK, PERF_SAMPLE_TID, 0);
	struct event event;
	pthread_t thread;

	/* Far more than this thread uses, so that only the new one overflows. */
	attr.sample_period = 300000000;
	attr.inherit = 1;
	attr.disabled = 0;
	pin_to_cpu(0);
	signal(SIGIO, count_signal);
	event = open_event(attr, 0, 0, 4);
	CHECK(!fcntl(event.fd, F_SETOWN, getpid()) && !fcntl(event.fd, F_SETFL, O_ASYNC));
	CHECK(!pthread_create(&thread, NULL, spin_until_signalled, NULL));
	CHECK(!pthread_join(thread, NULL));
	CHECK(signals > 0);
}
