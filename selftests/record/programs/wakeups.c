// SPDX-License-Identifier: GPL-2.0
/*
 * wakeups [pinned]: pairs of threads, in turn. One waits on the last CPU, to which it is pinned if
 * that is asked for, and the other wakes it from the first.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>

#include "program.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_t waiter;
static volatile pid_t waiter_id;
static volatile bool done;
static bool pinned;
static cpu_set_t all_cpus;
static int ends[2];
static sigset_t signals;

static void lock(void)
{
	MUST(!pthread_mutex_lock(&mutex));
}

static FRAME void unlock(void)
{
	MUST(!pthread_mutex_unlock(&mutex));
}

static void read_byte(void)
{
	char byte;

	MUST(read(ends[0], &byte, 1) == 1);
}

static FRAME void write_byte(void)
{
	MUST(write(ends[1], "", 1) == 1);
}

static void take_signal(void)
{
	MUST(sigwaitinfo(&signals, NULL) == SIGUSR1);
}

static FRAME void send_signal(void)
{
	MUST(!pthread_kill(waiter, SIGUSR1));
}

static FRAME void write_and_spin(void)
{
	uint64_t end = nanoseconds(CLOCK_MONOTONIC) + 40000000;

	write_byte();
	while (nanoseconds(CLOCK_MONOTONIC) < end)
		;
}

static void sleep_a_while(void)
{
	nap(50);
}

/* So that the timer's interrupt finds a thread to be mistaken for. */
static void stand_by(void)
{
	while (!done)
		;
}

static struct pair {
	const char *waiter, *waker;
	void (*wait)(void);
	void (*wake)(void);
	int waiter_priority, waker_priority;
} pairs[] = {
	{ "on-mutex", "unlocker", lock, unlock, 0, 0 },
	{ "on-pipe", "writer", read_byte, write_byte, 0, 0 },
	{ "on-signal", "sender", take_signal, send_signal, 0, 0 },
	{ "real-time", "rt-writer", read_byte, write_byte, 2, 0 },
	{ "held-up", "hog", read_byte, write_and_spin, 0, 2 },
	{ "on-timer", "bystander", sleep_a_while, stand_by, 0, 0 },
};

static void become(const char *name, int cpu, int priority)
{
	cpu_set_t set;

	prctl(PR_SET_NAME, name);
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(!sched_setaffinity(0, sizeof(set), &set));
	MUST(!sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER,
				 &(struct sched_param){ priority }));
}

static FRAME void await(const struct pair *pair)
{
	waiter_id = gettid();
	pair->wait();
	done = true;
}

static FRAME void *run_waiter(void *argument)
{
	const struct pair *pair = argument;

	become(pair->waiter, sysconf(_SC_NPROCESSORS_ONLN) - 1, pair->waiter_priority);
	MUST(pinned || !sched_setaffinity(0, sizeof(all_cpus), &all_cpus));
	await(pair);
	return NULL;
}

static bool waiter_sleeps(void)
{
	char text[64];
	int fd;

	snprintf(text, sizeof(text), "/proc/self/task/%d/stat", waiter_id);
	fd = open(text, O_RDONLY);
	memset(text, 0, sizeof(text));
	return fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && !close(fd) &&
	       strstr(text, ") S ");
}

static FRAME void *run_waker(void *argument)
{
	const struct pair *pair = argument;

	become(pair->waker, 0, pair->waker_priority);
	if (pair->wake == unlock)
		lock();
	MUST(!pthread_create(&waiter, NULL, run_waiter, argument));
	/* However slow the machine is, there must be a wait to end. */
	while (!done && !waiter_sleeps())
		nap(1);
	nap(20);
	pair->wake();
	MUST(!pthread_join(waiter, NULL));
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t waker;

	pinned = argc > 1 && !strcmp(argv[1], "pinned");
	MUST(!sched_getaffinity(0, sizeof(all_cpus), &all_cpus));
	sigaddset(&signals, SIGUSR1);
	MUST(!pipe(ends) && !sigprocmask(SIG_BLOCK, &signals, NULL));
	for (size_t i = 0; i < sizeof(pairs) / sizeof(pairs[0]); i++) {
		waiter_id = 0;
		done = false;
		MUST(!pthread_create(&waker, NULL, run_waker, &pairs[i]));
		MUST(!pthread_join(waker, NULL));
	}
	return 0;
}
