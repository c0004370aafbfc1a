// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/netlink.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "capture/perf/hotplug.h"
#include "capture/perf/watches.h"
#include "lib/heap/names.h"

/* A closed watch stays known for this many checks, until its last records are surely read. */
#define CLOSED_WATCH_CHECKS 4
#define CLOCK_READINGS 16

void watches_init(struct watches *watches, const struct plan *plan, struct rings *rings)
{
	*watches = (struct watches){
		.plan = plan,
		.rings = rings,
		.samples_epoll = epoll_create1(EPOLL_CLOEXEC),
		.tasks_epoll = epoll_create1(EPOLL_CLOEXEC),
		.uevents = -1,
	};
	if (watches->samples_epoll < 0 || watches->tasks_epoll < 0)
		err(1, "epoll_create1 (CONFIG_EPOLL)");
}

/* They would be dropped later, but only after the kernel had walked a stack for each. */
static void ignore_own_wakeups(struct event *event)
{
	char filter[32];

	snprintf(filter, sizeof(filter), "pid != %d", getpid());
	event_filter(event, filter);
}

static int open_watch(struct watches *watches, const struct planned_event *planned, pid_t tid,
		      int cpu, bool on_exec)
{
	/* Edge-triggered, because the event of a thread that has exited stays readable. */
	struct epoll_event readable = { .events = EPOLLIN | EPOLLET };
	struct watch watch = { .planned = planned, .root = tid, .cpu = cpu };
	struct perf_event_attr attr = planned->attr;
	int error;

	attr.inherit = !planned->cpu_wide;
	attr.disabled = !planned->cpu_wide;
	attr.enable_on_exec = on_exec;
	error = event_open(&watch.event, &attr, tid, cpu);
	if (!error)
		error = event_share_ring(&watch.event,
					 &ring_of(watches->rings, cpu, planned->ring)->owner);
	if (!error &&
	    epoll_ctl(planned->ring == RING_TASKS ? watches->tasks_epoll : watches->samples_epoll,
		      EPOLL_CTL_ADD, watch.event.fd, &readable))
		error = errno;
	if (error) {
		event_close(&watch.event);
		return error;
	}

	if (planned->samples == RECORD_WAKEUP || planned->samples == RECORD_OUTSIDE_WAKEUP)
		ignore_own_wakeups(&watch.event);
	watch.id = event_read(&watch.event).id;
	*APPEND(watches->all, watches->count) = watch;
	return 0;
}

static int open_kind(struct watches *watches, enum ring_kind kind, pid_t tid, int cpu, bool on_exec)
{
	const struct planned_event *events = watches->plan->events;
	int error = 0;

	for (unsigned int i = 0; !error && i < watches->plan->nr_events; i++)
		if (events[i].ring == kind && events[i].cpu_wide == (tid == WATCH_ALL))
			error = open_watch(watches, &events[i], tid, cpu, on_exec);
	return error;
}

/* Tasks and switches first, so that no sample comes without them. */
static int open_on_cpu(struct watches *watches, pid_t tid, int cpu, bool on_exec)
{
	int error = 0;

	for (enum ring_kind kind = 0; !error && kind < NR_RING_KINDS; kind++)
		error = open_kind(watches, kind, tid, cpu, on_exec);
	return error;
}

int watches_open_thread(struct watches *watches, pid_t tid, bool on_exec)
{
	int error = 0;

	for (int cpu = 0; !error && cpu < watches->rings->nr_cpus; cpu++)
		error = open_on_cpu(watches, tid, cpu, on_exec);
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

static bool is_open_on(const struct watch *watch, int cpu)
{
	return watch->root == WATCH_ALL && watch->cpu == cpu && watch->event.evsel;
}

static void close_cpu(struct watches *watches, int cpu)
{
	for (size_t i = 0; i < watches->count; i++)
		if (is_open_on(&watches->all[i], cpu))
			event_close(&watches->all[i].event);
}

static void start_cpus(struct watches *watches)
{
	int nr_cpus = watches->rings->nr_cpus;
	bool wanted = false;

	for (unsigned int i = 0; i < watches->plan->nr_events; i++)
		wanted |= watches->plan->events[i].cpu_wide;
	if (wanted && nr_cpus > 1) {
		watches->uevents = listen_to_uevents();
		watches->activity = xcalloc(nr_cpus, sizeof(*watches->activity));
		for (int cpu = 0; cpu < nr_cpus; cpu++)
			watches->activity[cpu] = proc_cpu_activity(cpu);
	}
	for (enum ring_kind kind = 0; kind < NR_RING_KINDS; kind++) {
		for (int cpu = 0; cpu < nr_cpus; cpu++) {
			size_t before = watches->count;
			int error = open_kind(watches, kind, WATCH_ALL, cpu, false);

			if (error && error != ENODEV)
				errx(1, "cannot open the events on CPU %d: %s", cpu,
				     strerror(error));
			if (watches->count > before && watches->activity)
				watches->activity[cpu] = 0;
		}
	}
}

static void enable_range(struct watches *watches, size_t first, size_t end)
{
	for (enum ring_kind kind = 0; kind < NR_RING_KINDS; kind++)
		for (size_t i = first; i < end; i++)
			if (watches->all[i].planned->ring == kind)
				event_enable(&watches->all[i].event);
}

void watches_start(struct watches *watches, bool cpu_wide_only)
{
	size_t count = cpu_wide_only ? 0 : watches->count;

	start_cpus(watches);
	enable_range(watches, 0, count);
}

int watches_add_thread(struct watches *watches, pid_t tid)
{
	size_t first = watches->count;
	int error = watches_open_thread(watches, tid, false);

	while (error && watches->count > first)
		event_close(&watches->all[--watches->count].event);
	enable_range(watches, first, watches->count);
	return error;
}

void watches_close_thread(struct watches *watches, pid_t tid)
{
	size_t kept = 0;

	for (size_t i = 0; i < watches->count; i++) {
		if (watches->all[i].root == tid)
			event_close(&watches->all[i].event);
		else
			watches->all[kept++] = watches->all[i];
	}
	watches->count = kept;
}

void watches_disable(struct watches *watches)
{
	for (size_t i = 0; i < watches->count; i++)
		if (watches->all[i].event.evsel)
			event_disable(&watches->all[i].event);
}

/*
 * A CPU can go and return between two looks; the stopped clock of its events still shows it. A
 * coarse clock is given the time since the last look to move, and a fine one a few readings.
 */
static bool is_running(struct watch *watch, bool coarse)
{
	uint64_t before = coarse ? watch->time_enabled : event_read(&watch->event).time_enabled;

	for (int i = 0; i < CLOCK_READINGS; i++) {
		watch->time_enabled = event_read(&watch->event).time_enabled;
		if (watch->time_enabled != before)
			return true;
	}
	return false;
}

/* The first watch is the oldest, so the others live if it does. Some may never have opened. */
static bool is_watched(struct watches *watches, int cpu)
{
	struct watch *first = NULL;
	unsigned int missing = 0;

	for (unsigned int i = 0; i < watches->plan->nr_events; i++)
		missing += watches->plan->events[i].cpu_wide;
	for (size_t i = 0; i < watches->count; i++) {
		if (is_open_on(&watches->all[i], cpu)) {
			first = first ?: &watches->all[i];
			missing--;
		}
	}
	return first && !missing && is_running(first, watches->rings->clock_step);
}

static void forget_closed(struct watches *watches)
{
	size_t kept = 0;

	for (size_t i = 0; i < watches->count; i++) {
		struct watch *watch = &watches->all[i];

		if (watch->event.evsel || ++watch->closed_for <= CLOSED_WATCH_CHECKS)
			watches->all[kept++] = *watch;
	}
	watches->count = kept;
}

static void follow_cpu(struct watches *watches, int cpu, struct cpu_changes *changes)
{
	uint64_t before = watches->activity[cpu];
	int error;

	if (is_watched(watches, cpu))
		return;
	changes->left += !before;
	close_cpu(watches, cpu);
	/* Even an open that fails gets in the way of hotplug. */
	error = cpu_is_offline(cpu) ? ENODEV : open_on_cpu(watches, WATCH_ALL, cpu, false);
	/* On a CPU that is going down, they may open and never run. */
	if (!error && (watches->rings->clock_step || is_watched(watches, cpu))) {
		watches->activity[cpu] = 0;
		changes->returned++;
		return;
	}
	close_cpu(watches, cpu);
	if (error == ENODEV) {
		watches->activity[cpu] = proc_cpu_activity(cpu);
		changes->returned += before && before != watches->activity[cpu];
		return;
	}
	watches->activity[cpu] = 0;
	changes->returned += !!before;
	if (error && error != watches->cpu_error) {
		notice("CPU %d is not being recorded: %s", cpu, strerror(error));
		watches->cpu_error = error;
	}
}

/* Returns how many told of a CPU that came on line. */
static unsigned int read_uevents(int fd)
{
	static const char online[] = "online@/devices/system/cpu/";
	char start[sizeof(online) - 1];
	unsigned int count = 0;
	ssize_t size;

	while ((size = recv(fd, start, sizeof(start), 0)) >= 0 || errno == ENOBUFS)
		count += size == sizeof(start) && !memcmp(start, online, sizeof(start));
	return count;
}

struct cpu_changes watches_follow_cpus(struct watches *watches)
{
	struct cpu_changes changes = {};

	if (!watches->activity)
		return changes;
	changes.announced = read_uevents(watches->uevents);
	forget_closed(watches);
	for (int cpu = 0; cpu < watches->rings->nr_cpus; cpu++)
		follow_cpu(watches, cpu, &changes);
	return changes;
}

const struct watch *watch_with_id(const struct watches *watches, uint64_t id)
{
	size_t below = COUNT_WHILE(i, watches->count, watches->all[i].id < id);

	return below < watches->count && watches->all[below].id == id ? &watches->all[below] : NULL;
}

static void clear_epoll(int epoll)
{
	struct epoll_event events[32];

	while (epoll_wait(epoll, events, ARRAY_SIZE(events), 0) == ARRAY_SIZE(events))
		;
}

struct wakeup watches_wait(struct watches *watches, uint64_t timeout, bool watch_tasks,
			   const sigset_t *signals)
{
	struct timespec limit = { timeout / NSEC_PER_SEC, timeout % NSEC_PER_SEC };
	struct pollfd fds[] = {
		{ .fd = watches->samples_epoll, .events = POLLIN },
		{ .fd = watch_tasks ? watches->tasks_epoll : -1, .events = POLLIN },
		{ .fd = watches->uevents, .events = POLLIN },
	};

	ppoll(fds, ARRAY_SIZE(fds), &limit, signals);
	for (int i = 0; i < 2; i++)
		if (fds[i].revents)
			clear_epoll(fds[i].fd);
	return (struct wakeup){ .tasks = fds[1].revents, .cpus = fds[2].revents };
}
