// SPDX-License-Identifier: GPL-2.0
/* Programs that freeze, or wait, in ways whose causes and lengths are known. See main(). */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "program.h"

#define FRAME_MS 100

static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
	int generation;
	pthread_mutex_t lock;
} cache = { 1, PTHREAD_MUTEX_INITIALIZER };
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static pthread_t start(void *(*function)(void *), void *argument)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	MUST(!pthread_create(&thread, &small, function, argument));
	return thread;
}

struct hold {
	pthread_mutex_t *lock; /* or else a file */
	const char *path;
	int delay, length;
};

static FRAME void *hold(void *argument)
{
	const struct hold *how = argument;
	int fd = how->lock ? -1 : open(how->path, O_RDWR | O_CREAT, 0600);

	prctl(PR_SET_NAME, "holder");
	setpriority(PRIO_PROCESS, 0, how->lock == &second_lock ? 10 : 0);
	nap(how->delay);
	MUST(how->lock ? !pthread_mutex_lock(how->lock) : !flock(fd, LOCK_EX));
	nap(how->length);
	MUST(how->lock ? !pthread_mutex_unlock(how->lock) : !flock(fd, LOCK_UN));
	return NULL;
}

static FRAME void take(pthread_mutex_t *lock)
{
	pthread_mutex_lock(lock);
	pthread_mutex_unlock(lock);
	NO_TAIL_CALL();
}

static FRAME void paint(int rounds)
{
	for (volatile int i = 0; i < rounds; i++)
		;
}

/* An event loop. Once it is idle for long, and once it is held up for 700 ms. */
static void stall(int seconds, int at)
{
	uint64_t began = nanoseconds(CLOCK_MONOTONIC);
	struct hold how = { &first_lock, NULL, 0, 700 + FRAME_MS };

	prctl(PR_SET_NAME, "ui");
	for (int frame = 0; nanoseconds(CLOCK_MONOTONIC) - began < seconds * 1000000000ULL;
	     frame++) {
		if (frame == at * 1000 / FRAME_MS)
			start(hold, &how);
		poll(NULL, 0, frame == 20 ? 1500 : FRAME_MS);
		take(&first_lock);
		paint(20000);
	}
}

static FRAME void *cross(void *own)
{
	prctl(PR_SET_NAME, own == &first_lock ? "ui" : "store");
	pthread_mutex_lock(own);
	nap(100);
	take(own == &first_lock ? &second_lock : &first_lock);
	return NULL;
}

static FRAME void *feed(void *path)
{
	int fd = open(path, O_RDWR);

	prctl(PR_SET_NAME, "feeder");
	nap(250);
	MUST(write(fd, "", 1) == 1);
	return NULL;
}

static FRAME void *rest(void *lock)
{
	prctl(PR_SET_NAME, "pool");
	pthread_mutex_lock(lock);
	for (;;)
		pthread_cond_wait(&never, lock);
	return NULL;
}

/* Prints what it has measured of each wait. */
static void wait_for(const char *name, pthread_t thread, pthread_mutex_t *lock, int fd, int is_pipe)
{
	uint64_t began;
	char byte;

	nap(50);
	began = nanoseconds(CLOCK_MONOTONIC);
	if (lock)
		take(lock);
	else
		MUST(is_pipe ? read(fd, &byte, 1) == 1 : !flock(fd, LOCK_EX));
	printf("%s %llu\n", name, (unsigned long long)(nanoseconds(CLOCK_MONOTONIC) - began));
	pthread_join(thread, NULL);
}

static void known_waits(void)
{
	static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;

	start(rest, &pool_lock);
	MUST(!mkfifo("/tmp/commands", 0600));
	wait_for("first_lock", start(hold, &(struct hold){ &first_lock, NULL, 0, 450 }),
		 &first_lock, -1, 0);
	wait_for("second_lock", start(hold, &(struct hold){ &second_lock, NULL, 0, 350 }),
		 &second_lock, -1, 0);
	wait_for("cache+0x4", start(hold, &(struct hold){ &cache.lock, NULL, 0, 200 }), &cache.lock,
		 -1, 0);
	wait_for("/tmp/data base", start(hold, &(struct hold){ NULL, "/tmp/data base", 0, 550 }),
		 NULL, open("/tmp/data base", O_RDWR | O_CREAT, 0600), 0);
	wait_for("/tmp/commands", start(feed, "/tmp/commands"), NULL, open("/tmp/commands", O_RDWR),
		 1);
	unlink("/tmp/commands");
}

static FRAME void parse(int rounds)
{
	for (volatile int i = 0; i < rounds; i++)
		;
}

static FRAME void layout(int rounds)
{
	for (volatile int i = 0; i < rounds; i++)
		;
}

/* Each run cuts the same work into pieces of other sizes, so its samples fall elsewhere. */
static void work(int percent, unsigned int seed)
{
	for (int left = 30000000, rounds; left > 0; left -= rounds) {
		rounds = 5000 + rand_r(&seed) % 50000;
		paint(2 * rounds);
		parse(rounds * percent / 100 * 3);
		layout(rounds);
	}
}

/* As Android's zygote starts an app: with no exec, and with a name that comm has no room for. */
static void zygote(char **argv)
{
	char *name = strdup(argv[2]);
	int delay = atoi(argv[3]), runs = atoi(argv[4]), start_up = atoi(argv[5]);

	for (int run = 0; run < runs; run++) {
		nap(delay);
		if (fork()) {
			nap(start_up + 380);
			continue;
		}
		memset(argv[0], 0, argv[5] + strlen(argv[5]) - argv[0]);
		memcpy(argv[0], name, strlen(name));
		prctl(PR_SET_NAME, name + strlen(name) - 15);
		nap(start_up);
		(run ? layout : parse)(20000000);
		_exit(0);
	}
	free(name);
}

static FRAME void *stay_on_cpu(void *name)
{
	prctl(PR_SET_NAME, name);
	for (;;) {
		paint(200000);
		nap(5);
	}
	return NULL;
}

/* Prints a process's CPU time in nanoseconds, and its resident pages. */
static void measure(pid_t pid)
{
	char path[40], text[100] = "";
	clockid_t clock;

	snprintf(path, sizeof(path), "/proc/%d/statm", pid);
	MUST(!clock_getcpuclockid(pid, &clock) &&
	     read(open(path, O_RDONLY), text, sizeof(text) - 1) > 0);
	printf("%llu %d\n", (unsigned long long)nanoseconds(clock), atoi(strchr(text, ' ')));
}

int main(int argc, char **argv)
{
	static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
	const char *mode = argv[1];

	if (argc == 4 && !strcmp(mode, "stall")) {
		stall(atoi(argv[2]), atoi(argv[3]));
	} else if (argc == 4 && !strcmp(mode, "work")) {
		work(atoi(argv[2]), atoi(argv[3]));
	} else if (argc == 6 && !strcmp(mode, "zygote")) {
		zygote(argv);
	} else if (argc == 3 && !strcmp(mode, "measure")) {
		measure(atoi(argv[2]));
	} else if (argc == 3 && !strcmp(mode, "idle")) {
		for (int i = atoi(argv[2]); i; i--)
			start(rest, &pool_lock);
		pause();
	} else if (argc == 2 && !strcmp(mode, "deadlock")) {
		nap(1000);
		start(cross, &second_lock);
		pthread_join(start(cross, &first_lock), NULL);
	} else if (argc == 2 && !strcmp(mode, "busy")) {
		start(stay_on_cpu, "left hand");
		start(stay_on_cpu, "right hand");
		pause();
	} else if (argc == 2 && !strcmp(mode, "known")) {
		known_waits();
	} else {
		errx(2, "no such mode");
	}
	return 0;
}
