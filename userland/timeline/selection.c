// SPDX-License-Identifier: GPL-2.0
#include "timeline/selection.h"
#include "lib/heap/heap.h"

/* The marks of a thread. */
#define CHOSEN 1
#define ON_CHOSEN_CPU 2 /* when it last ran */

struct selection {
	uint64_t cpus;
	uint8_t needed; /* the marks of a thread whose waits are kept */
	uint8_t *marks; /* by tid */
	size_t nr_marks, nr_chosen;
};

static uint8_t marks_of(const struct selection *selection, uint32_t tid)
{
	return tid < selection->nr_marks ? selection->marks[tid] : 0;
}

static void set_marks(struct selection *selection, uint32_t tid, uint8_t marks)
{
	uint8_t before = marks_of(selection, tid);

	if (marks == before)
		return;
	while (selection->nr_marks <= tid)
		*APPEND(selection->marks, selection->nr_marks) = 0;
	selection->marks[tid] = marks;
	selection->nr_chosen += (marks & CHOSEN) - (before & CHOSEN);
}

struct selection *selection_new(const pid_t *tids, size_t nr_tids, uint64_t cpus)
{
	struct selection *selection = xcalloc(1, sizeof(*selection));

	selection->cpus = cpus;
	selection->needed = (nr_tids ? CHOSEN : 0) | (cpus ? ON_CHOSEN_CPU : 0);
	for (size_t i = 0; i < nr_tids; i++)
		set_marks(selection, tids[i], CHOSEN);
	return selection;
}

static uint8_t marks_on(const struct selection *selection, uint32_t tid, uint32_t cpu)
{
	bool is_chosen = cpu < 64 && selection->cpus >> cpu & 1;

	return (marks_of(selection, tid) & CHOSEN) | (is_chosen ? ON_CHOSEN_CPU : 0);
}

bool selection_keeps(struct selection *selection, const struct perfdata_record *record)
{
	uint32_t tid = record->stamp.tid;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		if (!record->sample.trailer.wait)
			return marks_on(selection, tid, record->stamp.cpu) == selection->needed;
		break;
	case PERFDATA_OPEN_WAIT:
		break;
	case PERFDATA_WAKER:
		tid = record->waker->woken_tid;
		break;
	case PERFDATA_SPAN:
		tid = record->span->tid;
		set_marks(selection, tid, marks_on(selection, tid, record->span->cpu));
		break;
	case PERF_RECORD_EXIT:
		set_marks(selection, tid, 0);
		return true;
	default:
		return true;
	}
	return marks_of(selection, tid) == selection->needed;
}

bool selection_has_ended(const struct selection *selection)
{
	return selection->needed & CHOSEN && !selection->nr_chosen;
}
