// SPDX-License-Identifier: GPL-2.0
/* For the formats that show each sample at its time. The loader counts what is added. */
#include "profile/listener.h"

#define KEEP(array, count) (&((array) = grow_array(array, count, sizeof(*(array))))[count])

static void keep_sample(void *context __always_unused, struct event *event,
			const struct sample *sample)
{
	struct sample *kept = KEEP(event->samples, event->nr_samples);

	*kept = *sample;
	if (sample->raw)
		kept->raw = xmemdup(sample->raw, sample->raw_size, sample->raw_size);
}

static void keep_interval(void *context __always_unused, struct thread *thread,
			  const struct interval *interval)
{
	struct interval *kept = KEEP(thread->intervals, thread->nr_intervals);

	*kept = *interval;
	if (interval->waker)
		kept->waker = xmemdup(interval->waker, sizeof(struct waker), sizeof(struct waker));
}

static void keep_marker(void *context __always_unused, struct thread *thread,
			const struct marker *marker)
{
	*KEEP(thread->markers, thread->nr_markers) = *marker;
}

const struct listener keep_everything = { keep_sample, keep_interval, keep_marker, NULL };
