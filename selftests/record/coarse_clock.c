// SPDX-License-Identifier: GPL-2.0
/* Linked into the recorder, this rounds the kernel's times down to CLOCK_STEP nanoseconds. */
#include <stdlib.h>

#include "capture/perf/ring.h"
#include "capture/perf/sample.h"

typeof(ring_next_time) __real_ring_next_time, __wrap_ring_next_time;
typeof(read_stamp) __real_read_stamp, __wrap_read_stamp;

static uint64_t rounded(uint64_t time)
{
	static uint64_t step;

	step = step ?: strtoull(getenv("CLOCK_STEP") ?: "1", NULL, 10);
	return time - time % step;
}

bool __wrap_ring_next_time(const struct ring *ring, uint64_t *time)
{
	if (!__real_ring_next_time(ring, time))
		return false;
	*time = rounded(*time);
	return true;
}

struct perfdata_stamp __wrap_read_stamp(const struct perf_event_header *header)
{
	struct perfdata_stamp stamp = __real_read_stamp(header);

	stamp.time = rounded(stamp.time);
	return stamp;
}
