// SPDX-License-Identifier: GPL-2.0
#include "timeline/tasks.h"

#define MAX_LAYOUT ((1 << 27) - 1)

struct tasks tasks_new(void (*release)(struct task *task))
{
	return (struct tasks){ .by_tid = splay_tree_new(splay_tree_compare_ints, NULL, NULL),
			       .by_pid = splay_tree_new(splay_tree_compare_ints, NULL, NULL),
			       .release = release };
}

static void *value_of(splay_tree_node node)
{
	return node ? (void *)node->value : NULL;
}

static struct task **recent_task(struct tasks *tasks, pid_t tid)
{
	return &tasks->recent[(uint32_t)tid % ARRAY_SIZE(tasks->recent)];
}

void *task_find(struct tasks *tasks, pid_t tid)
{
	struct task **recent = recent_task(tasks, tid);

	if (!*recent || (*recent)->tid != tid)
		*recent = value_of(splay_tree_lookup(tasks->by_tid, tid));
	return *recent;
}

void *task_after(const struct tasks *tasks, pid_t tid)
{
	return value_of(splay_tree_successor(tasks->by_tid, tid));
}

static struct process *process_find(const struct tasks *tasks, pid_t pid)
{
	return value_of(splay_tree_lookup(tasks->by_pid, pid));
}

static void free_if_unused(struct tasks *tasks, struct process *process)
{
	if (!process || process->nr_tasks)
		return;
	if (process_find(tasks, process->pid) == process)
		splay_tree_remove(tasks->by_pid, process->pid);
	maps_clear(&process->maps);
	free(process);
}

void task_revive(struct task *task)
{
	task->process->nr_retired -= task->retired;
	task->retired = false;
}

void task_free(struct tasks *tasks, struct task *task)
{
	if (tasks->release)
		tasks->release(task);
	splay_tree_remove(tasks->by_tid, task->tid);
	*recent_task(tasks, task->tid) = NULL;
	task->process->nr_tasks--;
	task_revive(task);
	free_if_unused(tasks, task->process);
	free(task);
}

void task_retire(struct tasks *tasks, struct task *task)
{
	struct process *process = task->process;

	process->nr_retired += !task->retired;
	task->retired = true;
	if (process->nr_retired < process->nr_tasks)
		return;
	maps_clear(&process->maps);
	process_renew_layout(tasks, process);
}

void tasks_free(struct tasks *tasks)
{
	struct task *task;

	tasks_for_each(task, tasks)
		task_free(tasks, task);
	while (tasks->by_pid->root)
		free_if_unused(tasks, value_of(tasks->by_pid->root));
	splay_tree_delete(tasks->by_tid);
	splay_tree_delete(tasks->by_pid);
}

void *task_add(struct tasks *tasks, pid_t pid, pid_t tid, size_t size)
{
	struct task *task = xcalloc(1, size), *earlier = task_find(tasks, tid);

	*task = (struct task){ tid, false, process_get(tasks, pid) };
	task->process->nr_tasks++;
	if (earlier)
		task_free(tasks, earlier);
	splay_tree_insert(tasks->by_tid, tid, (splay_tree_value)task);
	return task;
}

void process_renew_layout(struct tasks *tasks, struct process *process)
{
	tasks->last_layout = tasks->last_layout % MAX_LAYOUT + 1;
	process->layout = tasks->last_layout;
}

static struct process *process_add(struct tasks *tasks, pid_t pid)
{
	struct process *process = xcalloc(1, sizeof(*process));

	process->pid = pid;
	process_renew_layout(tasks, process);
	splay_tree_insert(tasks->by_pid, pid, (splay_tree_value)process);
	return process;
}

struct process *process_get(struct tasks *tasks, pid_t pid)
{
	return process_find(tasks, pid) ?: process_add(tasks, pid);
}

void process_fork(struct tasks *tasks, pid_t pid, struct process *parent)
{
	struct process *earlier = process_find(tasks, pid), *child = process_add(tasks, pid);

	maps_copy(&child->maps, &parent->maps);
	child->parent = parent->pid;
	child->gaps = parent->gaps;
	child->copies = parent->copies;
	child->runs_java = parent->runs_java;
	free_if_unused(tasks, earlier);
}

void process_exec(struct tasks *tasks, struct process *process)
{
	maps_clear(&process->maps);
	process->parent = 0;
	process->copies = (struct copy_search){};
	process->runs_java = false;
	process->has_run_jit = false;
	process_renew_layout(tasks, process);
}

void process_map(struct tasks *tasks, struct process *process,
		 const struct perfdata_mapping *mapping, void *object)
{
	if (maps_insert(&process->maps,
			(struct map){ mapping->start, mapping->start + mapping->size,
				      mapping->offset, object }))
		process_renew_layout(tasks, process);
}
