// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "capture/perf/experiment.h"
#include "capture/perf/ring.h"
#include "lib/heap/heap.h"

#define RING_SIZE (32 << 10)
#define SPIN_TIME (4 * NSEC_PER_MSEC)
/* A timer may tick at 100 Hz only, and a sleep may end before the thread is switched out. */
#define ATTEMPTS 50

uint32_t fault_address, mark_address;

static bool search(const struct trial *trial, struct ring *ring)
{
	const struct perf_event_header *record;
	struct sample sample;
	bool shown = false;

	ring_refresh(ring);
	while (!shown && (record = ring_next(ring))) {
		if (trial->record_shows)
			shown = trial->record_shows(record);
		else if (record->type == PERF_RECORD_SAMPLE)
			shown = read_sample(record, trial->attr.sample_type, &sample) &&
				trial->sample_shows(&sample, read_stamp(record).time);
		ring_consume(ring, record->size);
	}
	return shown;
}

static int repeat(const struct trial *trial, struct event *event, struct ring *ring)
{
	for (int i = 0; i < ATTEMPTS; i++) {
		event_enable(event);
		trial->act();
		event_disable(event);
		if (search(trial, ring))
			return 0;
	}
	return TRIAL_NOT_SHOWN;
}

/* It stays on one CPU, so that a CPU-wide event sees it and its children compete with it. */
int run_trial(struct trial trial)
{
	int cpu = sched_getcpu(), result;
	cpu_set_t allowed, one;
	struct event event;
	struct ring ring;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	sched_setaffinity(0, sizeof(one), &one);

	result =
		event_open(&event, &trial.attr, trial.cpu_wide ? -1 : 0, trial.cpu_wide ? cpu : -1);
	if (!result)
		result = ring_map(&ring, &event, RING_SIZE);
	if (!result)
		result = repeat(&trial, &event, &ring);

	event_close(&event);
	sched_setaffinity(0, sizeof(allowed), &allowed);
	return result;
}

void act_sleep(void)
{
	usleep(1000);
}

void act_spin(void)
{
	for (volatile int i = 0; i < 500000; i++)
		;
}

void act_spin_in_kernel(void)
{
	uint64_t end = monotonic_time() + SPIN_TIME;

	while (monotonic_time() < end)
		syscall(SYS_getppid);
}

/* A thread that yields stays runnable, as a preempted one does. */
void act_yield_to_child(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	while (!waitpid(child, NULL, WNOHANG))
		sched_yield();
}

void act_wake_child(void)
{
	pid_t child = fork();

	if (child < 0)
		return;
	if (!child) {
		pause();
		_exit(0);
	}
	act_sleep();
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

void act_fault(void)
{
	volatile uint32_t mark = STACK_MARK;
	int fd = open("/proc/self/exe", O_RDONLY);
	volatile char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);

	if (page == MAP_FAILED)
		err(1, "cannot map /proc/self/exe (is /proc mounted?)");
	fault_address = (uintptr_t)page;
	mark_address = (uintptr_t)&mark;
	*page = 1;
	munmap((void *)page, 1);
	close(fd);
} /* NOLINT(clang-analyzer-core.StackAddressEscape): the address is compared, never followed */
