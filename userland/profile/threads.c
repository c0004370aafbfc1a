// SPDX-License-Identifier: GPL-2.0
#include "profile/threads.h"

/* The kernel keeps this much of a name, so a longer one in a filter is cut likewise. */
#define COMM_LENGTH 15

struct live_thread *thread_start(struct loader *loader, const struct perfdata_stamp *stamp,
				 uint64_t time)
{
	uint32_t pid = stamp->pid, tid = stamp->tid;
	const struct live_thread *leader = pid == tid ? NULL : task_find(&loader->tasks, pid);
	struct live_thread *live = task_find(&loader->tasks, tid);
	struct profile *profile = loader->profile;
	struct thread *thread;

	if (loader->nr_started == profile->nr_threads && profile->loaded)
		errx(1, "%s: it changed while it was being read", profile->reader.input.name);
	if (loader->nr_started == profile->nr_threads)
		*APPEND(profile->threads, profile->nr_threads) = xmalloc(sizeof(*thread));
	thread = profile->threads[loader->nr_started];
	*thread = (struct thread){ .id = loader->nr_started++, .pid = pid, .tid = tid };

	/* Its EXIT may have been lost. */
	if (live)
		live->thread->died = min_u64(live->thread->died, time);
	live = task_add(&loader->tasks, pid, tid, sizeof(*live));
	live->thread = thread;

	thread->leader = leader && leader->thread->pid == pid ? leader->thread : thread;
	thread->name = thread->leader->name ?: tid ? name_printf(":%u", tid) : name_of("swapper");
	thread->born = time;
	thread->died = UINT64_MAX;
	return live;
}

struct live_thread *thread_get(struct loader *loader, const struct perfdata_stamp *stamp,
			       uint64_t time)
{
	struct live_thread *live = task_find(&loader->tasks, stamp->tid);

	return live && live->thread->pid == stamp->pid ? live : thread_start(loader, stamp, time);
}

void thread_exit(struct loader *loader, struct live_thread *live, uint64_t time)
{
	pid_t *oldest = &loader->exited[loader->nr_exited++ % KEPT_EXITS];
	struct live_thread *earlier = task_find(&loader->tasks, *oldest);

	live->thread->died = time;
	live->exited = true;
	*oldest = live->task.tid;
	if (earlier && earlier->exited)
		task_retire(&loader->tasks, &earlier->task);
}

static bool is_listed(char *const *words, size_t count, uint32_t id, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		char *end;
		unsigned long long number = strtoull(words[i], &end, 10);

		if ((!*end && number == id) || !strcmp(words[i], name) ||
		    (strlen(name) == COMM_LENGTH && starts_with(words[i], name)))
			return true;
	}
	return !count;
}

bool selects(const struct filter *filter, struct thread *thread)
{
	if (!thread->selected)
		thread->selected =
			is_listed(filter->processes, filter->nr_processes, thread->pid,
				  thread->leader->name) &&
			is_listed(filter->threads, filter->nr_threads, thread->tid, thread->name);
	return thread->selected;
}
