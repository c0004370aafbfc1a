// SPDX-License-Identifier: GPL-2.0
/*
 * If samples come faster than the recorder can take them, it never sleeps, and at real-time
 * priority no ordinary thread would run on its CPU again. Timers watch for that, because their
 * signals arrive wherever the recorder is busy, and cost nothing while it is idle.
 */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/priority.h"
#include "lib/heap/names.h"

/*
 * If it was awake for more than this share of the time in which it used a turn of CPU time, it gives
 * way for a while. What a still higher priority took meanwhile was lost to ordinary threads too.
 */
#define TURN (100 * NSEC_PER_MSEC)
#define MAX_PERCENT 80
#define BREAK (50 * NSEC_PER_MSEC)

/* The kernel's own ids: glibc's timer_create() would add its threads and resolver to the helper. */
static int turn_timer, break_timer;
static uint64_t turn_began, slept;
static uint64_t asleep_since; /* or 0 */
static unsigned int breaks;
static int own_nice;
static bool is_watched;

static void set_timer(int timer, long nanoseconds)
{
	struct {
		long seconds, nanoseconds;
	} interval_and_value[] = { { 0, 0 }, { 0, nanoseconds } };

	syscall(__NR_timer_settime, timer, 0, interval_and_value, NULL);
}

static int set_policy(int policy, int priority)
{
	return sched_setscheduler(0, policy | SCHED_RESET_ON_FORK,
				  &(struct sched_param){ .sched_priority = priority });
}

/* A control group may grant no real time. */
static bool go_first(void)
{
	return !set_policy(SCHED_FIFO, 1) ||
	       (!set_policy(SCHED_OTHER, 0) && !setpriority(PRIO_PROCESS, 0, PRIO_MIN));
}

static void give_way(void)
{
	setpriority(PRIO_PROCESS, 0, own_nice);
	set_policy(SCHED_OTHER, 0);
}

static void begin_turn(void)
{
	turn_began = clock_time(CLOCK_MONOTONIC);
	slept = 0;
	set_timer(turn_timer, TURN);
}

static uint64_t current_sleep(uint64_t now)
{
	return asleep_since ? now - max_u64(asleep_since, turn_began) : 0;
}

static bool took_too_much(void)
{
	uint64_t now = clock_time(CLOCK_MONOTONIC);

	return (slept + current_sleep(now)) * 100 < (now - turn_began) * (100 - MAX_PERCENT);
}

static void on_timer(int number __always_unused, siginfo_t *info, void *context __always_unused)
{
	int saved = errno;

	if (info->si_value.sival_ptr == &break_timer) {
		go_first();
		begin_turn();
	} else if (took_too_much()) {
		breaks++;
		set_timer(break_timer, BREAK);
		give_way();
	} else {
		begin_turn();
	}
	errno = saved;
}

static bool create_timer(clockid_t clock, int *timer)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = SIGRTMIN,
				  .sigev_value.sival_ptr = timer };

	return !syscall(__NR_timer_create, clock, &event, timer);
}

void run_first(void)
{
	struct sigaction action = { .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART };
	sigset_t timers;

	sigaction(SIGRTMIN, &action, NULL);
	sigemptyset(&timers);
	sigaddset(&timers, SIGRTMIN);
	sigprocmask(SIG_UNBLOCK, &timers, NULL);
	own_nice = getpriority(PRIO_PROCESS, 0);
	is_watched = create_timer(CLOCK_THREAD_CPUTIME_ID, &turn_timer) &&
		     create_timer(CLOCK_MONOTONIC, &break_timer) && go_first();
	if (is_watched)
		begin_turn();
}

/* A signal in between can misjudge one turn, which does no harm. */
void note_sleep(bool asleep)
{
	uint64_t now = clock_time(CLOCK_MONOTONIC);

	slept += current_sleep(now);
	asleep_since = asleep ? now : 0;
}

void stop_running_first(void)
{
	if (!is_watched)
		return;
	signal(SIGRTMIN, SIG_IGN);
	give_way();
	if (breaks)
		notice("the recorder was busy over %d%% of the time, so it gave way to other threads %u times",
		       MAX_PERCENT, breaks);
}
