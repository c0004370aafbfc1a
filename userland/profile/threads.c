// SPDX-License-Identifier: GPL-2.0
#include "profile/threads.h"

/* The kernel keeps this much of a name, so a longer one in a filter is cut likewise. */
#define COMM_LENGTH 15

struct task *task_find(const struct tasks *tasks, uint32_t tid)
{
	return table_find(&tasks->by_tid, tid, 0);
}

struct task *task_start(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time)
{
	struct task *task = table_get(&tasks->by_tid, tid, 0, sizeof(*task));
	const struct task *leader = pid == tid ? NULL : task_find(tasks, pid);
	struct thread *thread = xcalloc(1, sizeof(*thread));
	struct profile *profile = tasks->profile;

	/* Its EXIT may have been lost. */
	if (task->thread)
		task->thread->died = min_u64(task->thread->died, time);
	*task = (struct task){ .key = task->key, .thread = thread, .space = space_of(pid) };

	thread->id = profile->nr_threads;
	thread->pid = pid;
	thread->tid = tid;
	thread->leader = leader && leader->thread->pid == pid ? leader->thread : thread;
	thread->name = thread->leader->name ?: tid ? name_printf(":%u", tid) : name_of("swapper");
	thread->born = time;
	thread->died = UINT64_MAX;
	*APPEND(profile->threads, profile->nr_threads) = thread;
	return task;
}

struct task *task_get(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time)
{
	struct task *task = task_find(tasks, tid);

	return task && task->thread->pid == pid ? task : task_start(tasks, pid, tid, time);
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

bool task_passes(const struct tasks *tasks, const struct thread *thread)
{
	const struct filter *filter = tasks->filter;

	return is_listed(filter->processes, filter->nr_processes, thread->pid,
			 thread->leader->name) &&
	       is_listed(filter->threads, filter->nr_threads, thread->tid, thread->name);
}
