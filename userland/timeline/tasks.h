/* SPDX-License-Identifier: GPL-2.0 */
/* The threads and processes being recorded, and their mappings. */
#ifndef TIMELINE_TASKS_H
#define TIMELINE_TASKS_H

#include "timeline/recorder.h"

void tasks_init(struct recorder *recorder);

struct thread *find_thread(struct recorder *recorder, pid_t tid);

/* A thread met for the first time began before the recording: /proc says what it is. */
struct thread *meet_thread(struct recorder *recorder, pid_t pid, pid_t tid);

/* A thread of which the records will tell everything, such as the command before its exec. */
struct thread *add_thread(struct recorder *recorder, pid_t pid, pid_t tid);

/* A thread that is not being recorded. It has a name, but no mappings. */
void meet_outsider(struct recorder *recorder, pid_t pid, pid_t tid);

void task_forked(struct recorder *recorder, struct thread *parent, pid_t pid, pid_t tid);
void task_exited(struct recorder *recorder, struct thread *thread);
void task_named(struct recorder *recorder, struct thread *thread, const char *comm, bool exec);
void task_mapped(struct recorder *recorder, struct thread *thread, struct perfdata_mapping *mapping,
		 uint64_t inode);

/* Reads the mappings again if some may have been missed since the last time. */
bool catch_up_on_mappings(struct recorder *recorder, struct thread *thread);

/* The function may not add threads. */
void visit_threads(struct recorder *recorder, void (*visit)(struct recorder *, struct thread *));

/* Frees threads that are long gone, and images that no process has used for a while. */
void tasks_sweep(struct recorder *recorder);

#endif
