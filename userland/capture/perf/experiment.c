// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/perf/event.h"
#include "capture/perf/experiment.h"
#include "capture/perf/ring.h"
#include "capture/scheduler.h"
#include "lib/events/events.h"
#include "lib/heap/heap.h"

#define RING_SIZE (32 << 10)
#define SPIN_TIME (4 * NSEC_PER_MSEC)
/* A timer may tick at 100 Hz only, and a sleep may end before the thread is switched out. */
#define ATTEMPTS 50

uint32_t fault_address, mark_address;

static struct perf_event_attr attr_of(const struct experiment *experiment)
{
	struct perfdata_event event;
	struct perf_event_attr attr;

	event_describe(experiment->event, &event);
	free((void *)event.format);
	attr = sample_attr(event.type, event.config, experiment->period);
	attr.sample_type |= event.extra_fields;
	attr.exclude_kernel = !!(experiment->flags & USER_ONLY);
	attr.context_switch = !!(experiment->flags & WITH_SWITCHES);
	if (experiment->flags & WITH_CALLCHAIN)
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (experiment->flags & WITH_REGS)
		ask_user_regs(&attr);
	if (experiment->flags & WITH_STACK)
		ask_user_stack(&attr, 512);
	return attr;
}

static bool search(const struct experiment *experiment, const struct perf_event_attr *attr,
		   struct ring *ring)
{
	const struct perf_event_header *header;
	struct record record;

	for (ring_refresh(ring); (header = ring_next(ring)); ring_consume(ring, header->size)) {
		record.stamp = read_stamp(header);
		read_record(header, attr, &record);
		if ((record.type == RECORD_SAMPLE || attr->context_switch) &&
		    (!experiment->shows || experiment->shows(&record)))
			return true;
	}
	return false;
}

/* It stays on one CPU, so that a CPU-wide event sees it and its children compete with it. */
static int try_on_this_cpu(const struct experiment *experiment, int attempts)
{
	struct perf_event_attr attr = attr_of(experiment);
	bool cpu_wide = experiment->flags & CPU_WIDE, shown = false;
	int cpu = sched_getcpu(), error;
	struct event event;
	struct ring ring;

	move_to_cpu(cpu);
	attr.disabled = !cpu_wide;
	error = event_open(&event, &attr, cpu_wide ? -1 : 0, cpu_wide ? cpu : -1);
	error = error ?: event_map(&event, &ring, RING_SIZE);
	for (int i = 0; !error && !shown && i < attempts; i++) {
		if (!cpu_wide)
			event_enable(&event);
		experiment->act();
		event_disable(&event);
		shown = search(experiment, &attr, &ring);
	}
	event_close(&event);
	return error || shown ? error : NOT_SHOWN;
}

/* A CPU-wide event dies if its CPU goes off line, so each attempt opens a new one. */
int run_experiment(const struct experiment *experiment)
{
	int attempts = experiment->flags & CPU_WIDE ? 1 : ATTEMPTS, result = NOT_SHOWN;
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int i = 0; (result == NOT_SHOWN || result == ENODEV) && i < ATTEMPTS; i += attempts)
		result = try_on_this_cpu(experiment, attempts);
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
	uint64_t end = clock_time(CLOCK_MONOTONIC) + SPIN_TIME;

	while (clock_time(CLOCK_MONOTONIC) < end)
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
	pid_t parent = getpid(), child = fork();

	if (child < 0)
		return;
	if (!child) {
		/* It must not outlive a parent that is killed. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() == parent)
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
