// SPDX-License-Identifier: GPL-2.0
#include <limits.h>

#include "timeline/user_frames.h"
#include "timeline/tasks.h"
#include "timeline/waits.h"

#define KEEP_GONE_THREADS (NSEC_PER_SEC / 2)
#define MAX_SPACE_ID ((1 << 28) - 1)

static bool find_code(void *context, uint32_t address, struct unwind_mapping *mapping)
{
	const struct map *map = maps_find(&((struct process *)context)->maps, address);
	const struct image *image = map ? map->object : NULL;
	uint32_t linked;

	if (image == &kernel_page) {
		unwind_kernel_page(map->start, mapping);
		return true;
	}
	if (!image || !elf_image_address(&image->elf, address - map->start + map->offset, &linked))
		return false;
	*mapping = (struct unwind_mapping){ &image->elf.code, address - linked };
	return true;
}

static void renew_space(struct recorder *recorder, struct process *process)
{
	recorder->last_space_id = recorder->last_space_id % MAX_SPACE_ID + 1;
	process->space = (struct unwind_space){ recorder->last_space_id, find_code, process };
}

static void *lookup(splay_tree tree, pid_t id)
{
	splay_tree_node node = splay_tree_lookup(tree, id);

	return node ? (void *)node->value : NULL;
}

void tasks_init(struct recorder *recorder)
{
	recorder->threads = splay_tree_new(splay_tree_compare_ints, NULL, NULL);
	recorder->processes = splay_tree_new(splay_tree_compare_ints, NULL, NULL);
	images_init(&recorder->images);
}

struct thread *find_thread(struct recorder *recorder, pid_t tid)
{
	return lookup(recorder->threads, tid);
}

/* An earlier process with that pid lives on without a name, until its threads are freed. */
static struct process *add_process(struct recorder *recorder, pid_t pid)
{
	struct process *process = xcalloc(1, sizeof(*process));

	process->pid = pid;
	process->gaps = recorder->gaps;
	renew_space(recorder, process);
	splay_tree_insert(recorder->processes, pid, (splay_tree_value)process);
	return process;
}

static void set_gone(struct recorder *recorder, struct thread *thread)
{
	recorder->nr_live_threads -= thread->state != THREAD_GONE;
	thread->state = THREAD_GONE;
	thread->since = recorder->time;
}

static void free_thread(struct recorder *recorder, struct thread *thread)
{
	struct process *process = thread->process;

	set_gone(recorder, thread);
	stacks_forget_thread(thread);
	splay_tree_remove(recorder->threads, thread->tid);
	free(thread->wait.callchain);
	free(thread);
	if (--process->nr_threads)
		return;
	if (lookup(recorder->processes, process->pid) == process)
		splay_tree_remove(recorder->processes, process->pid);
	maps_clear(&process->maps);
	free(process);
}

struct thread *add_thread(struct recorder *recorder, pid_t pid, pid_t tid)
{
	struct thread *thread = xcalloc(1, sizeof(*thread)), *earlier = find_thread(recorder, tid);

	thread->tid = tid;
	thread->since = recorder->met_all ? recorder->time : recorder->start;
	thread->process = lookup(recorder->processes, pid) ?: add_process(recorder, pid);
	thread->process->nr_threads++;
	if (earlier)
		free_thread(recorder, earlier);
	splay_tree_insert(recorder->threads, tid, (splay_tree_value)thread);
	recorder->nr_live_threads++;
	return thread;
}

void task_mapped(struct recorder *recorder, struct thread *thread, struct perfdata_mapping *mapping,
		 uint64_t inode)
{
	struct perfdata_stamp stamp = stamp_of(recorder, thread);
	struct process *process = thread->process;

	if (mapping->executable) {
		struct mapped_code code = { process->pid, mapping, inode,
					    recorder->wall_start + (stamp.time - recorder->start) };
		struct image *image = image_for(&recorder->images, &code);

		if (image)
			mapping->id = image->elf.id;
		if (maps_insert(&process->maps,
				(struct map){ mapping->start, mapping->start + mapping->size,
					      mapping->offset, image }))
			renew_space(recorder, process);
	}
	if (mapping->executable || recorder->plan->data_mappings)
		perfdata_write_mapping(recorder->out, &stamp, mapping);
}

static void read_mappings(struct recorder *recorder, struct thread *thread)
{
	char *maps = read_text("/proc/%d/task/%d/maps", thread->process->pid, thread->tid);
	struct perfdata_mapping mapping;
	uint64_t inode;

	thread->process->gaps = recorder->gaps;
	for (char *text = maps; proc_next_mapping(&text, &mapping, &inode);)
		task_mapped(recorder, thread, &mapping, inode);
	free(maps);
}

bool catch_up_on_mappings(struct recorder *recorder, struct thread *thread)
{
	if (thread->process->gaps == recorder->gaps)
		return false;
	read_mappings(recorder, thread);
	renew_space(recorder, thread->process);
	return true;
}

static void write_comm(struct recorder *recorder, struct thread *thread, const char *comm,
		       bool exec)
{
	struct perfdata_stamp stamp = stamp_of(recorder, thread);

	perfdata_write_comm(recorder->out, &stamp, comm, exec);
}

static struct thread *add_from_proc(struct recorder *recorder, pid_t pid, pid_t tid)
{
	struct thread *thread = add_thread(recorder, pid, tid);
	struct proc_stat stat;
	bool found = proc_stat(pid, tid, &stat);

	if (found || !tid)
		write_comm(recorder, thread, tid ? stat.comm : "swapper", false);
	/* Nothing will tell of the end of the idle task, or of a thread that has already exited. */
	if (!found || stat.state == 'Z' || stat.state == 'X')
		set_gone(recorder, thread);
	return thread;
}

struct thread *meet_thread(struct recorder *recorder, pid_t pid, pid_t tid)
{
	struct thread *thread = find_thread(recorder, tid);

	if (thread && !thread->outsider)
		return thread;
	thread = add_from_proc(recorder, pid, tid);
	if (!thread->process->maps.count)
		read_mappings(recorder, thread);
	return thread;
}

void meet_outsider(struct recorder *recorder, pid_t pid, pid_t tid)
{
	struct thread *thread = find_thread(recorder, tid) ?: add_from_proc(recorder, pid, tid);

	thread->outsider = true;
	set_gone(recorder, thread);
}

void task_forked(struct recorder *recorder, struct thread *parent, pid_t pid, pid_t tid)
{
	struct thread *thread = find_thread(recorder, tid);
	struct perfdata_stamp stamp;

	/* Old kernels tell of a fork once for each of their PMUs. */
	if (tid == parent->tid || (thread && thread->state == THREAD_STARTING))
		return;
	if (pid == tid)
		maps_copy(&add_process(recorder, pid)->maps, &parent->process->maps);
	thread = add_thread(recorder, pid, tid);
	thread->process->gaps = parent->process->gaps;
	thread->root = parent->root;
	thread->state = THREAD_STARTING;
	thread->since = recorder->time;
	if (pid == tid)
		stacks_inherit(recorder, thread, parent);

	stamp = stamp_of(recorder, thread);
	perfdata_write_task(recorder->out, &stamp, PERF_RECORD_FORK, parent->process->pid,
			    parent->tid);
}

void task_exited(struct recorder *recorder, struct thread *thread)
{
	struct perfdata_stamp stamp = stamp_of(recorder, thread);

	if (thread->state == THREAD_GONE)
		return;
	thread_ends(recorder, thread);
	set_gone(recorder, thread);
	perfdata_write_task(recorder->out, &stamp, PERF_RECORD_EXIT, stamp.pid, stamp.tid);
}

static struct thread *next_thread(struct recorder *recorder, pid_t after)
{
	splay_tree_node node = splay_tree_successor(recorder->threads, after);

	return node ? (struct thread *)node->value : NULL;
}

void visit_threads(struct recorder *recorder, void (*visit)(struct recorder *, struct thread *))
{
	struct thread *thread;

	for (pid_t tid = INT_MIN; (thread = next_thread(recorder, tid));) {
		tid = thread->tid;
		visit(recorder, thread);
	}
}

/* A thread that calls exec takes the place of its leader, who has exited; its own id vanishes. */
static void take_over_leader(struct recorder *recorder, struct thread *leader)
{
	struct thread *thread;

	for (pid_t tid = 0; (thread = next_thread(recorder, tid)); tid = thread->tid) {
		if (thread->process == leader->process && thread->state != THREAD_GONE) {
			leader->root = thread->root;
			task_exited(recorder, thread);
		}
	}
	recorder->nr_live_threads++;
	leader->state = THREAD_RUNNING;
	leader->since = recorder->time;
}

/*
 * Before 3.16 the record does not say that it is an exec. The old mappings then stay until new
 * ones replace them, which is harmless, as no code runs in them any more.
 */
void task_named(struct recorder *recorder, struct thread *thread, const char *comm, bool exec)
{
	struct process *process = thread->process;

	if (thread->tid == process->pid) {
		if (thread->state == THREAD_GONE && process->nr_threads > 1)
			take_over_leader(recorder, thread);
		renew_space(recorder, process);
	}
	if (exec)
		maps_clear(&process->maps);
	thread->renamed = true;
	write_comm(recorder, thread, comm, exec);
}

static void free_if_long_gone(struct recorder *recorder, struct thread *thread)
{
	if (thread->state == THREAD_GONE && recorder->time - thread->since > KEEP_GONE_THREADS)
		free_thread(recorder, thread);
}

static void mark_images(struct recorder *recorder __always_unused, struct thread *thread)
{
	const struct maps *maps = &thread->process->maps;

	for (size_t i = 0; i < maps->count; i++)
		if (maps->sorted[i].object)
			((struct image *)maps->sorted[i].object)->in_use = true;
}

void tasks_sweep(struct recorder *recorder)
{
	visit_threads(recorder, free_if_long_gone);
	if (images_want_sweep(&recorder->images)) {
		visit_threads(recorder, mark_images);
		images_sweep(&recorder->images);
	}
}
