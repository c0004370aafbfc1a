// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/buffers.h"
#include "capture/clock.h"
#include "capture/perf/rings.h"
#include "capture/perf/sample.h"
#include "capture/scheduler.h"
#include "lib/heap/names.h"

#define MIN_SAMPLE_RING (128 << 10) /* holds the largest record */
#define MAX_SMALL_RING (256 << 10)

/* A page fault is the one sample that the recorder can cause at will, on every kernel. */
static int open_on_own_faults(struct event *event, int cpu, uint32_t watermark)
{
	struct perf_event_attr attr = sample_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);

	attr.exclude_kernel = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = watermark;
	return event_open(event, &attr, 0, cpu);
}

static void cause_fault(struct rings *rings)
{
	madvise(rings->clock_page, 1, MADV_DONTNEED);
	(void)*(volatile char *)rings->clock_page;
}

static uint32_t ring_size(uint32_t sample_ring_size, enum ring_kind kind)
{
	return kind == RING_SAMPLES ? sample_ring_size :
				      min_u64(sample_ring_size / 4, MAX_SMALL_RING);
}

/* Each ring has a control page too. */
static uint64_t memory_of(const struct rings *rings)
{
	uint64_t size = 0;

	for (enum ring_kind kind = 0; kind < NR_RING_KINDS; kind++)
		size += ring_size(rings->sample_ring_size, kind) + getpagesize();
	return size * rings->nr_cpus;
}

static void fit_in_memory(struct rings *rings, bool exact, const struct memory_budget *memory)
{
	while (!exact && rings->sample_ring_size > MIN_SAMPLE_RING &&
	       memory_of(rings) > min_u64(memory->buffers, memory->buffers_at_most)) {
		rings->sample_ring_size /= 2;
		rings->short_of_memory = true;
	}
	if (memory_of(rings) > memory->buffers_at_most)
		refuse_rings(memory, memory_of(rings), rings->sample_ring_size > MIN_SAMPLE_RING);
}

static int map_all(struct rings *rings)
{
	for (int i = 0; i < rings->nr_cpus * NR_RING_KINDS; i++) {
		struct cpu_ring *ring = &rings->all[i];
		uint32_t size = ring_size(rings->sample_ring_size, i % NR_RING_KINDS);
		int error;

		ring->kind = i % NR_RING_KINDS;
		/* A mapping wakes the recorder at once, so that it opens the file while it is there. */
		error = open_on_own_faults(&ring->owner, i / NR_RING_KINDS,
					   ring->kind == RING_TASKS ? 1 : size / 2);
		if (!error)
			error = event_map(&ring->owner, &ring->ring, size);
		if (error)
			return error;
	}
	return 0;
}

/* The kernel maps a ring page by page. Those faults are better taken before anything is recorded. */
static void touch_pages(const struct ring *ring)
{
	for (uint32_t offset = 0; offset < ring->size; offset += getpagesize())
		(void)*(const volatile char *)(ring->data + offset);
}

/* No system call reads that clock on an old kernel, so take a sample and read its time. */
static uint64_t now(void *context)
{
	struct rings *rings = context;
	struct ring *ring = &rings->clock_ring;
	uint64_t time, monotonic;

	ring_consume(ring, ring_refresh(ring));
	/* A stock 3.x kernel frees the table of a dying CPU's events while they are still in it. */
	event_enable(&rings->clock);
	cause_fault(rings);
	event_disable(&rings->clock);
	ring_refresh(ring);
	monotonic = clock_time(CLOCK_MONOTONIC);
	/* A CPU that is coming or going may give no sample. The two clocks drift only slowly. */
	if (ring_next_time(ring, &time))
		rings->clock_offset = time - monotonic;
	return monotonic + rings->clock_offset;
}

void rings_open(struct rings *rings, uint32_t sample_ring_size, bool exact,
		const struct memory_budget *memory)
{
	int error;

	rings->nr_cpus = sysconf(_SC_NPROCESSORS_CONF);
	rings->all = xcalloc(rings->nr_cpus * NR_RING_KINDS, sizeof(*rings->all));
	rings->sample_ring_size = sample_ring_size;
	fit_in_memory(rings, exact, memory);
	rings->clock_page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	error = open_on_own_faults(&rings->clock, -1, getpagesize());
	if (!error)
		error = event_map(&rings->clock, &rings->clock_ring, getpagesize());
	if (error)
		errx(1, "cannot open the recorder's clock: %s", strerror(error));

	while ((error = map_all(rings))) {
		if (exact || rings->sample_ring_size <= MIN_SAMPLE_RING)
			errx(1, "cannot map %u KiB of ring for each CPU: %s%s",
			     rings->sample_ring_size >> 10, strerror(error),
			     error == EPERM ? ". Lower -m, or raise kernel.perf_event_mlock_kb" :
					      "");
		for (int i = 0; i < rings->nr_cpus * NR_RING_KINDS; i++)
			event_close(&rings->all[i].owner);
		rings->sample_ring_size /= 2;
		rings->short_of_memory = error == ENOMEM;
	}
	if (rings->short_of_memory)
		tell_rings(memory, memory_of(rings), rings->sample_ring_size);
	for (int i = 0; i < rings->nr_cpus * NR_RING_KINDS; i++)
		touch_pages(&rings->all[i].ring);
	rings->clock_step = measure_clock_step(now, rings);
}

/*
 * A record that another depends on, as a sample does on a mapping, was in its ring before the
 * other got its time. So rings read after that time has passed hold both.
 */
uint32_t rings_collect(struct rings *rings, bool stopped)
{
	struct cpu_ring *end = rings->all + rings->nr_cpus * NR_RING_KINDS;
	uint32_t fullest = 0;

	rings->until = now(rings);
	for (struct cpu_ring *ring = rings->all; ring < end; ring++) {
		uint32_t unread = ring_refresh(&ring->ring);

		if (ring->kind == RING_SAMPLES && unread > fullest)
			fullest = unread;
		ring->has_next = ring_next_time(&ring->ring, &ring->next_time);
	}
	/* A ring that is filling up cannot wait for the clock's next step. */
	rings->limit = rings->until + (stopped || fullest > rings->sample_ring_size / 2);
	return fullest;
}

void rings_release(struct cpu_ring *ring)
{
	ring_consume(&ring->ring, ring_next_size(&ring->ring));
	ring->has_next = ring_next_time(&ring->ring, &ring->next_time);
}

struct cpu_ring *rings_earliest(const struct rings *rings, bool *tied)
{
	struct cpu_ring *end = rings->all + rings->nr_cpus * NR_RING_KINDS, *first = NULL;

	for (struct cpu_ring *ring = rings->all; ring < end; ring++) {
		if (!ring->has_next || (first && ring->next_time > first->next_time))
			continue;
		*tied = first && ring->next_time == first->next_time;
		first = *tied ? first : ring;
	}
	return first && first->next_time < rings->limit ? first : NULL;
}

void rings_shake(struct rings *rings)
{
	for (int cpu = 0; cpu < rings->nr_cpus; cpu++) {
		if (move_to_cpu(cpu))
			continue;
		for (int kind = 0; kind < NR_RING_KINDS; kind++) {
			event_enable(&ring_of(rings, cpu, kind)->owner);
			cause_fault(rings);
			event_disable(&ring_of(rings, cpu, kind)->owner);
		}
	}
}
