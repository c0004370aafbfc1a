/* SPDX-License-Identifier: GPL-2.0 */
/* The profile's threads, as the records start them and the filter selects them. */
#ifndef PROFILE_THREADS_H
#define PROFILE_THREADS_H

#include "profile/profile.h"
#include "profile/space.h"

/* A wait that has been resolved, and is not yet in the profile. */
struct wait {
	struct event *event;
	struct interval interval;
	struct stop *stop;
};

/* What is kept of a thread only while its records are being read. */
struct live_thread {
	struct task task;
	struct thread *thread;
	struct waker *waker; /* of the wait that it is in */
	struct wait open; /* its last PERFDATA_OPEN_WAIT, if that has an event */
};

struct loader {
	struct profile *profile;
	const struct filter *filter;
	struct tasks tasks; /* of struct live_thread */
};

/* Starts the stamp's thread at time; thread_get() only if there is none with those ids. */
struct live_thread *thread_get(struct loader *loader, const struct perfdata_stamp *stamp,
			       uint64_t time);
struct live_thread *thread_start(struct loader *loader, const struct perfdata_stamp *stamp,
				 uint64_t time);

/* A thread is selected from the time that its ids and its names first pass the filter. */
bool selects(const struct filter *filter, struct thread *thread);

#endif
