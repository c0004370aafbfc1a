/* SPDX-License-Identifier: GPL-2.0 */
/* Which thread has a tid, at the point that the reading has reached. */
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

struct task {
	struct key key;
	struct thread *thread;
	struct space *space;
	struct waker *waker; /* of the wait that it is in */
	struct wait open; /* its last PERFDATA_OPEN_WAIT, if that has an event */
};

struct tasks {
	struct profile *profile;
	const struct filter *filter;
	struct table by_tid;
};

struct task *task_find(const struct tasks *tasks, uint32_t tid);

/* Starts a thread at time; task_get() only if there is none with those ids. */
struct task *task_get(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time);
struct task *task_start(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time);

/* Whether the filter selects the thread, by its ids and its present names. */
bool task_passes(const struct tasks *tasks, const struct thread *thread);

#endif
