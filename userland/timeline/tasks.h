/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which thread has an id, and what its process has mapped, at one point in a run of records.
 * Recording and reporting both keep this, and each puts a task at the start of its own struct.
 */
#ifndef TIMELINE_TASKS_H
#define TIMELINE_TASKS_H

#include <sys/types.h>

#include "lib/perfdata/record.h"
#include "timeline/maps.h"

/* When the recorder next looks for code that was copied into anonymous memory. */
struct copy_search {
	bool is_due;
	unsigned int failures;
	uint64_t not_before;
};

struct process {
	pid_t pid;
	pid_t parent; /* that it is a copy of; 0 once it has called exec */
	struct maps maps;
	uint32_t layout; /* fit for an unwind_space; new whenever an address may change meaning */
	unsigned int gaps; /* how many the records had when the mappings were last complete */
	struct copy_search copies;
	bool runs_java, has_run_jit;
	unsigned int nr_tasks, nr_retired;
};

struct task {
	pid_t tid;
	bool retired;
	struct process *process;
};

struct tasks {
	splay_tree by_tid, by_pid;
	struct task *recent[16]; /* by the low bits of their ids; a tree is slow */
	uint32_t last_layout;
	void (*release)(struct task *task); /* or NULL; just before the task is freed */
};

struct tasks tasks_new(void (*release)(struct task *task));

/* These three give the caller's struct. A new one is zeroed, and replaces any with that tid. */
void *task_add(struct tasks *tasks, pid_t pid, pid_t tid, size_t size);
void *task_find(struct tasks *tasks, pid_t tid);
void *task_after(const struct tasks *tasks, pid_t tid);

/* A process is freed with its last task. */
void task_free(struct tasks *tasks, struct task *task);

/* It will give no more stacks. Once that is so of all its tasks, a process loses its mappings. */
void task_retire(struct tasks *tasks, struct task *task);
void task_revive(struct task *task);

void tasks_free(struct tasks *tasks);

/* In the order of their ids. The body may free the task. */
#define tasks_for_each(each, tasks)  \
	for (pid_t tid_ = INT32_MIN; \
	     ((each) = task_after(tasks, tid_)) && (tid_ = ((struct task *)(each))->tid, true);)

/* Finds it, or makes one with nothing mapped. */
struct process *process_get(struct tasks *tasks, pid_t pid);

/* An earlier process with that pid lives on without a name, until its tasks are freed. */
void process_fork(struct tasks *tasks, pid_t pid, struct process *parent);
void process_exec(struct tasks *tasks, struct process *process);
void process_map(struct tasks *tasks, struct process *process,
		 const struct perfdata_mapping *mapping, void *object);
void process_renew_layout(struct tasks *tasks, struct process *process);

#endif
