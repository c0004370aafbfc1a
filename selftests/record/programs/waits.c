// SPDX-License-Identifier: GPL-2.0
/*
 * waits [THREAD...]: each thread waits in its own way, under run_waiter() and outer(). It prints
 * its name, its own measure of its time off the CPU there, and of its life, in nanoseconds.
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "program.h"

#define FILE_SIZE (1 << 20)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, disk_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t ready;
static int pipe_ends[2], socket_ends[2], file;
static char block[FILE_SIZE] __attribute__((aligned(4096)));
static volatile const char *mapped;

static FRAME void in_sleep(void)
{
	nap(1000);
}

static FRAME void in_mutex(void)
{
	MUST(!pthread_mutex_lock(&mutex));
}

static FRAME void in_pipe(void)
{
	MUST(read(pipe_ends[0], block, 1) == 1);
}

static FRAME void in_socket(void)
{
	MUST(recv(socket_ends[0], block, 1, 0) == 1);
}

static FRAME void in_poll(void)
{
	MUST(!poll(NULL, 0, 900));
}

static FRAME void in_child(void)
{
	MUST(wait(NULL) > 0);
}

static FRAME void on_signal(int number)
{
	nap(number ? 800 : 0);
}

static FRAME void in_signal(void)
{
	MUST(!raise(SIGUSR1));
}

/* Two of these share a CPU, so each is runnable while the other runs. */
static FRAME void in_spin(void)
{
	spin(300);
}

static FRAME void in_disk_read(void)
{
	MUST(pread(file, block, FILE_SIZE, 0) == FILE_SIZE);
}

static FRAME void in_fault(void)
{
	for (int i = 0; i < FILE_SIZE; i += 4096)
		(void)mapped[i];
}

static FRAME void in_disk_mutex(void)
{
	MUST(!pthread_mutex_lock(&disk_mutex));
}

static FRAME void in_holding(void)
{
	in_disk_read();
	MUST(!pthread_mutex_unlock(&disk_mutex));
}

/* The first one serves the SD card's interrupts, which do all the work of a transfer. */
static void use_last_cpu(void)
{
	cpu_set_t last;

	CPU_ZERO(&last);
	CPU_SET(sysconf(_SC_NPROCESSORS_ONLN) - 1, &last);
	MUST(!sched_setaffinity(0, sizeof(last), &last));
}

static void start_child(void)
{
	if (fork())
		return;
	prctl(PR_SET_NAME, "offspring");
	nap(1100);
	_exit(0);
}

/* The file has been written by the test, and is no longer cached. */
static void open_file(void)
{
	use_last_cpu();
	file = open("/disk/file", O_RDONLY | O_DIRECT);
	MUST(file >= 0);
}

static void map_file(void)
{
	use_last_cpu();
	mapped = mmap(NULL, FILE_SIZE, PROT_READ, MAP_PRIVATE, open("/disk/file", O_RDONLY), 0);
	MUST(mapped != MAP_FAILED);
}

static void hold_disk_mutex(void)
{
	open_file();
	pthread_mutex_lock(&disk_mutex);
}

static struct waiter {
	const char *name;
	void (*wait)(void);
	void (*prepare)(void);
	pthread_t thread;
	uint64_t off_cpu, life;
} waiters[] = {
	{ .name = "sleep", .wait = in_sleep },
	{ .name = "mutex", .wait = in_mutex },
	{ .name = "pipe", .wait = in_pipe },
	{ .name = "socket", .wait = in_socket },
	{ .name = "poll", .wait = in_poll },
	{ .name = "child", .wait = in_child, .prepare = start_child },
	{ .name = "signal", .wait = in_signal },
	{ .name = "spin1", .wait = in_spin, .prepare = use_last_cpu },
	{ .name = "spin2", .wait = in_spin, .prepare = use_last_cpu },
	{ .name = "disk", .wait = in_disk_read, .prepare = open_file },
	{ .name = "fault", .wait = in_fault, .prepare = map_file },
	{ .name = "holder", .wait = in_holding, .prepare = hold_disk_mutex },
	{ .name = "victim", .wait = in_disk_mutex },
};

#define NR_WAITERS (sizeof(waiters) / sizeof(waiters[0]))

/* The CPU clock is read outermost, so that a stall of the host cannot pass for a wait. */
static FRAME void outer(struct waiter *waiter)
{
	uint64_t ran = nanoseconds(CLOCK_THREAD_CPUTIME_ID), passed = nanoseconds(CLOCK_MONOTONIC);

	waiter->wait();
	passed = nanoseconds(CLOCK_MONOTONIC) - passed;
	ran = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - ran;
	waiter->off_cpu = passed > ran ? passed - ran : 0;
}

static FRAME void *run_waiter(void *argument)
{
	struct waiter *waiter = argument;

	prctl(PR_SET_NAME, waiter->name);
	waiter->life = nanoseconds(CLOCK_MONOTONIC);
	if (waiter->prepare)
		waiter->prepare();
	pthread_barrier_wait(&ready);
	outer(waiter);
	waiter->life = nanoseconds(CLOCK_MONOTONIC) - waiter->life;
	return NULL;
}

static void start_waiter(const char *name)
{
	for (struct waiter *waiter = waiters; waiter < waiters + NR_WAITERS; waiter++) {
		if (strcmp(name, waiter->name))
			continue;
		MUST(!pthread_create(&waiter->thread, NULL, run_waiter, waiter));
		return;
	}
	errx(2, "no thread is called %s", name);
}

static FRAME void release_waiters(void)
{
	nap(1200);
	pthread_mutex_unlock(&mutex);
	nap(200);
	MUST(write(pipe_ends[1], "", 1) == 1);
	nap(100);
	MUST(write(socket_ends[1], "", 1) == 1);
}

int main(int argc, char **argv)
{
	MUST(!pipe(pipe_ends) && !socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends));
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	pthread_mutex_lock(&mutex);
	pthread_barrier_init(&ready, NULL, argc);
	for (int i = 1; i < argc; i++)
		start_waiter(argv[i]);
	pthread_barrier_wait(&ready);
	release_waiters();

	for (struct waiter *waiter = waiters; waiter < waiters + NR_WAITERS; waiter++) {
		if (waiter->thread && !pthread_join(waiter->thread, NULL))
			printf("%s %llu %llu\n", waiter->name, (unsigned long long)waiter->off_cpu,
			       (unsigned long long)waiter->life);
	}
	return 0;
}
