/* SPDX-License-Identifier: GPL-2.0 */
/* The profile's threads, as the records start them and the filter selects them. */
#ifndef PROFILE_THREADS_H
#define PROFILE_THREADS_H

#include "profile/listener.h"
#include "profile/space.h"
#include "timeline/idle.h"

/* A wait that has been resolved, and is not yet in the profile. */
struct wait {
	struct event *event;
	struct interval interval;
	struct stop *stop;
	bool is_short; /* so --min-wait left its stack out */
};

/* What is kept of a thread only while its records are being read. */
struct live_thread {
	struct task task;
	struct thread *thread;
	struct waker waker; /* of the wait that it is in */
	bool has_waker, exited;
	struct resting_place resting_place;
	struct wait open; /* its last PERFDATA_OPEN_WAIT, if that has an event */
};

/* A thread's last samples come after its EXIT, so this many that have exited keep their mappings. */
#define KEPT_EXITS 256

struct loader {
	struct profile *profile;
	const struct listener *listener;
	struct tasks tasks; /* of struct live_thread */
	size_t nr_started, nr_exited;
	pid_t exited[KEPT_EXITS];
	struct perfdata_trigger trigger; /* zeroed, unless its wait is still to come */
};

/* Starts the stamp's thread at time; thread_get() only if there is none with those ids. */
struct live_thread *thread_get(struct loader *loader, const struct perfdata_stamp *stamp,
			       uint64_t time);
struct live_thread *thread_start(struct loader *loader, const struct perfdata_stamp *stamp,
				 uint64_t time);

/* A process's mappings are freed some time after its last thread has exited. */
void thread_exit(struct loader *loader, struct live_thread *live, uint64_t time);

/* awaited.c: adds what a wait is for, and whether it is idle, to an interval that has its stack. */
void read_awaited(struct loader *loader, struct live_thread *live,
		  const struct perfdata_record *record, struct interval *interval);

/* A thread is selected from the time that its ids and its names first pass the filter. */
bool selects(const struct filter *filter, struct thread *thread);

#endif
