// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/netlink.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "capture/perf/watches.h"

/* A closed tap stays known for this many checks, until its last records are surely read. */
#define CLOSED_TAP_CHECKS 4

void taps_init(struct taps *taps, const struct plan *plan, struct rings *rings)
{
	*taps = (struct taps){
		.plan = plan,
		.rings = rings,
		.by_id = splay_tree_new(splay_tree_compare_pointers, NULL,
					splay_tree_delete_pointers),
		.samples_epoll = epoll_create1(EPOLL_CLOEXEC),
		.tasks_epoll = epoll_create1(EPOLL_CLOEXEC),
		.uevents = -1,
	};
	if (taps->samples_epoll < 0 || taps->tasks_epoll < 0)
		err(1, "epoll_create1 (CONFIG_EPOLL)");
}

/* They would be dropped later, but only after the kernel had walked a stack for each. */
static void ignore_own_wakeups(struct event *event)
{
	char filter[32];

	snprintf(filter, sizeof(filter), "pid != %d", getpid());
	event_filter(event, filter);
}

static int open_tap(struct taps *taps, const struct source *source, pid_t tid, int cpu,
		    bool on_exec)
{
	/* Edge-triggered, because the event of a thread that has exited stays readable. */
	struct epoll_event readable = { .events = EPOLLIN | EPOLLET };
	struct tap tap = { .source = source, .root = tid, .cpu = cpu }, *kept;
	struct perf_event_attr attr = source->attr;
	int error;

	attr.inherit = !source->cpu_wide;
	attr.enable_on_exec = on_exec;
	error = event_open(&tap.event, &attr, tid, cpu);
	if (!error)
		error = event_share_ring(&tap.event,
					 &ring_of(taps->rings, cpu, source->ring)->owner);
	if (!error &&
	    epoll_ctl(source->ring == RING_TASKS ? taps->tasks_epoll : taps->samples_epoll,
		      EPOLL_CTL_ADD, tap.event.fd, &readable))
		error = errno;
	if (error) {
		event_close(&tap.event);
		return error;
	}

	if (source->role == ROLE_WAKERS || source->role == ROLE_OUTSIDE_WAKERS)
		ignore_own_wakeups(&tap.event);
	tap.id = event_read(&tap.event).id;
	kept = xmemdup(&tap, sizeof(tap), sizeof(tap));
	*APPEND(taps->all, taps->count) = kept;
	splay_tree_insert(taps->by_id, tap.id, (splay_tree_value)kept);
	return 0;
}

static int open_on_cpu(struct taps *taps, pid_t tid, int cpu, bool on_exec)
{
	int error = 0;

	for (unsigned int i = 0; !error && i < taps->plan->nr_sources; i++)
		if (taps->plan->sources[i].cpu_wide == (tid == -1))
			error = open_tap(taps, &taps->plan->sources[i], tid, cpu, on_exec);
	return error;
}

int taps_open_thread(struct taps *taps, pid_t tid, bool on_exec)
{
	int error = 0;

	for (int cpu = 0; !error && cpu < taps->rings->nr_cpus; cpu++)
		error = open_on_cpu(taps, tid, cpu, on_exec);
	return error;
}

/* The kernel's own broadcast of device changes. Without it, the periodic check must do. */
static int listen_to_uevents(void)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
			NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && bind(fd, (struct sockaddr *)&kernel, sizeof(kernel))) {
		close(fd);
		return -1;
	}
	return fd;
}

void taps_open_cpus(struct taps *taps)
{
	size_t before = taps->count;

	for (int cpu = 0; cpu < taps->rings->nr_cpus; cpu++) {
		int error = open_on_cpu(taps, -1, cpu, false);

		if (error && error != ENODEV)
			errx(1, "cannot open the events on CPU %d: %s", cpu, strerror(error));
	}
	taps->follows_cpus = taps->count > before && taps->rings->nr_cpus > 1;
	if (taps->follows_cpus)
		taps->uevents = listen_to_uevents();
}

/* Tasks and switches first, so that no sample comes without them. */
static void enable_from(struct taps *taps, size_t first, pid_t only_root)
{
	for (enum ring_kind kind = 0; kind < NR_RING_KINDS; kind++)
		for (size_t i = first; i < taps->count; i++)
			if (taps->all[i]->source->ring == kind &&
			    (!only_root || taps->all[i]->root == only_root))
				event_enable(&taps->all[i]->event);
}

void taps_enable(struct taps *taps, bool cpu_wide_only)
{
	enable_from(taps, 0, cpu_wide_only ? -1 : 0);
}

void taps_disable(struct taps *taps)
{
	for (size_t i = 0; i < taps->count; i++)
		if (taps->all[i]->event.evsel)
			event_disable(&taps->all[i]->event);
}

static bool is_open_on(const struct tap *tap, int cpu)
{
	return tap->root == -1 && tap->cpu == cpu && tap->event.evsel;
}

/* A CPU can go and return between two looks; the stopped clock of its events still shows it. */
static bool is_tapped(struct taps *taps, int cpu)
{
	for (size_t i = 0; i < taps->count; i++) {
		struct tap *tap = taps->all[i];
		uint64_t before = tap->time_enabled;

		if (!is_open_on(tap, cpu))
			continue;
		tap->time_enabled = event_read(&tap->event).time_enabled;
		return tap->time_enabled != before;
	}
	return false;
}

static void close_cpu(struct taps *taps, int cpu)
{
	for (size_t i = 0; i < taps->count; i++)
		if (is_open_on(taps->all[i], cpu))
			event_close(&taps->all[i]->event);
}

static void forget_closed(struct taps *taps)
{
	size_t kept = 0;

	for (size_t i = 0; i < taps->count; i++) {
		struct tap *tap = taps->all[i];

		if (!tap->event.evsel && ++tap->closed_for > CLOSED_TAP_CHECKS)
			splay_tree_remove(taps->by_id, tap->id);
		else
			taps->all[kept++] = tap;
	}
	taps->count = kept;
}

unsigned int taps_follow_cpus(struct taps *taps)
{
	unsigned int returned = 0;

	if (!taps->follows_cpus)
		return 0;
	forget_closed(taps);
	for (int cpu = 0; cpu < taps->rings->nr_cpus; cpu++) {
		size_t first = taps->count;

		if (is_tapped(taps, cpu))
			continue;
		close_cpu(taps, cpu);
		if (open_on_cpu(taps, -1, cpu, false)) {
			close_cpu(taps, cpu);
			continue;
		}
		enable_from(taps, first, -1);
		returned++;
	}
	return returned;
}

const struct tap *tap_with_id(struct taps *taps, uint64_t id)
{
	splay_tree_node node = splay_tree_lookup(taps->by_id, id);

	return node ? (const struct tap *)node->value : NULL;
}

static void clear_epoll(int epoll)
{
	struct epoll_event events[32];

	while (epoll_wait(epoll, events, ARRAY_SIZE(events), 0) == ARRAY_SIZE(events))
		;
}

struct wakeup taps_wait(struct taps *taps, uint64_t timeout, bool watch_tasks,
			const sigset_t *signals)
{
	struct timespec limit = { timeout / NSEC_PER_SEC, timeout % NSEC_PER_SEC };
	struct pollfd fds[] = {
		{ .fd = taps->samples_epoll, .events = POLLIN },
		{ .fd = watch_tasks ? taps->tasks_epoll : -1, .events = POLLIN },
		{ .fd = taps->uevents, .events = POLLIN },
	};
	char uevent;

	ppoll(fds, ARRAY_SIZE(fds), &limit, signals);
	for (int i = 0; i < 2; i++)
		if (fds[i].revents)
			clear_epoll(fds[i].fd);
	while (fds[2].revents && recv(taps->uevents, &uevent, sizeof(uevent), 0) >= 0)
		;
	return (struct wakeup){ .tasks = fds[1].revents, .cpus = fds[2].revents };
}
