// SPDX-License-Identifier: GPL-2.0
/* libperf's headers replace <linux/types.h> and its kin, so only this file includes them. */
#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <internal/evsel.h>
#include <internal/xyarray.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "capture/perf/event.h"
#include "capture/perf/hotplug.h"
#include "capture/perf/ring.h"

static struct perf_cpu_map *one_cpu(int cpu)
{
	char number[16];

	snprintf(number, sizeof(number), "%d", cpu);
	return cpu < 0 ? perf_cpu_map__dummy_new() : perf_cpu_map__new(number);
}

int event_open(struct event *event, struct perf_event_attr *attr, pid_t pid, int cpu)
{
	struct perf_thread_map *threads = perf_thread_map__new_array(1, &pid);
	struct perf_cpu_map *cpus = one_cpu(cpu);
	int error = ENOMEM;

	/* PERF_EVENT_IOC_ID is younger than the kernels that matter here; read() gives the id too. */
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_ID;
	event->evsel = perf_evsel__new(attr);
	if (event->evsel && threads && cpus)
		error = -perf_evsel__open(event->evsel, cpus, threads);
	let_hotplug_pass();
	perf_thread_map__put(threads);
	perf_cpu_map__put(cpus);

	if (error)
		event_close(event);
	else
		event->fd = *(int *)xyarray__entry(event->evsel->fd, 0, 0);
	return error;
}

void event_close(struct event *event)
{
	if (!event->evsel)
		return;
	perf_evsel__munmap(event->evsel);
	perf_evsel__close(event->evsel);
	perf_evsel__delete(event->evsel);
	event->evsel = NULL;
}

void event_enable(struct event *event)
{
	perf_evsel__enable(event->evsel);
}

void event_disable(struct event *event)
{
	perf_evsel__disable(event->evsel);
}

void event_filter(struct event *event, const char *filter)
{
	ioctl(event->fd, PERF_EVENT_IOC_SET_FILTER, filter);
}

struct event_reading event_read(struct event *event)
{
	struct perf_counts_values values;

	perf_evsel__read(event->evsel, 0, 0, &values);
	return (struct event_reading){ values.val, values.ena, values.id };
}

int event_map(struct event *event, struct ring *ring, size_t size)
{
	/* It learns the page size here. Errors are reported by the callers, with their cause. */
	libperf_init(NULL);
	if (perf_evsel__mmap(event->evsel, size / getpagesize()))
		return errno;
	ring_init(ring, perf_evsel__mmap_base(event->evsel, 0, 0), getpagesize(), size);
	return 0;
}

int event_share_ring(struct event *event, const struct event *owner)
{
	return ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, owner->fd) ? errno : 0;
}
