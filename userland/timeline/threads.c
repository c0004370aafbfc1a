// SPDX-License-Identifier: GPL-2.0
#include "timeline/threads.h"
#include "lib/files/java.h"
#include "lib/files/zip.h"
#include "timeline/copies.h"
#include "timeline/waits.h"

struct elf_image generated_code;

static void set_state(const struct threads *threads, struct thread *thread, enum thread_state state)
{
	thread->state = state;
	thread->since = threads->out->time;
}

struct thread *add_thread(struct threads *threads, struct thread_id id)
{
	struct thread *thread = task_add(&threads->tasks, id.pid, id.tid, sizeof(*thread));

	thread->since = threads->met_all ? threads->out->time : threads->start;
	return thread;
}

void thread_mapped_code(struct threads *threads, struct thread *thread,
			struct perfdata_mapping mapping, struct elf_image *image)
{
	char *member = NULL;

	if (image)
		mapping.id = image->id;
	if (image && image->origin && image->origin->member) {
		member = concat(mapping.path, ZIP_SEPARATOR, image->origin->member, NULL);
		mapping.path = member;
	}
	process_map(&threads->tasks, thread->task.process, &mapping, image);
	EMIT(threads->out, thread, PERF_RECORD_MMAP2, .mapping = mapping);
	free(member);
}

static void note_runtime(struct threads *threads, struct process *process, const char *path)
{
	const char *name = lbasename(path);

	if (is_java_runtime(path)) {
		process->runs_java = true;
		threads->lacks_java |= !threads->machine->expect_java(process->pid);
	}
	/* A JIT maps this file only so that profilers learn of it. */
	if (starts_with(name, "jit-") && strstr(name, ".dump"))
		threads->machine->expect_jit(process->pid, path);
}

void thread_mapped(struct threads *threads, struct thread *thread, struct perfdata_mapping mapping,
		   uint64_t inode)
{
	struct process *process = thread->task.process;
	struct elf_image *image = NULL;

	if (!mapping.executable) {
		if (threads->data_mappings)
			EMIT(threads->out, thread, PERF_RECORD_MMAP2, .mapping = mapping);
		return;
	}
	note_runtime(threads, process, mapping.path);
	if (may_hold_copy(&mapping))
		process->copies.is_due = true;
	else
		image = threads->machine->code(process->pid, &mapping, inode, threads->out->time);
	if ((!image || !image->nr_parts) && may_be_generated(&mapping))
		image = &generated_code;
	if (image && image->origin)
		mapping.offset -= image->origin->member_offset;
	thread_mapped_code(threads, thread, mapping, image);
}

static void read_mappings(struct threads *threads, struct thread *thread)
{
	char *maps = threads->machine->maps(thread->task.process->pid, thread->task.tid);
	struct perfdata_mapping mapping;
	uint64_t inode;

	thread->task.process->gaps = threads->gaps;
	for (char *text = maps; proc_next_mapping(&text, &mapping, &inode);)
		thread_mapped(threads, thread, mapping, inode);
	free(maps);
}

bool catch_up_on_mappings(struct threads *threads, struct thread *thread)
{
	if (thread->task.process->gaps == threads->gaps)
		return find_copies(threads, thread);
	read_mappings(threads, thread);
	process_renew_layout(&threads->tasks, thread->task.process);
	return true;
}

static struct thread *add_running(struct threads *threads, struct thread_id id)
{
	struct thread *thread = add_thread(threads, id);
	struct proc_stat stat;
	bool found = threads->machine->stat(id.pid, id.tid, &stat);

	if (found)
		memcpy(thread->name, stat.comm, sizeof(thread->name));
	if (found || !id.tid)
		EMIT(threads->out, thread, PERF_RECORD_COMM,
		     .text = id.tid ? stat.comm : "swapper");
	/* Nothing will tell of the end of the idle task, or of a thread that has already exited. */
	if (!found || stat.state == 'Z' || stat.state == 'X')
		set_state(threads, thread, THREAD_GONE);
	return thread;
}

struct thread *meet_thread(struct threads *threads, struct thread_id id)
{
	struct thread *thread = task_find(&threads->tasks, id.tid);

	if (thread && !thread->outsider)
		return thread;
	thread = add_running(threads, id);
	if (!thread->task.process->maps.count)
		read_mappings(threads, thread);
	return thread;
}

void meet_outsider(struct threads *threads, struct thread_id id)
{
	struct thread *thread = task_find(&threads->tasks, id.tid) ?: add_running(threads, id);

	thread->outsider = true;
	set_state(threads, thread, THREAD_GONE);
}

struct thread *thread_forked(struct threads *threads, struct thread *parent, struct thread_id id)
{
	struct thread *thread = task_find(&threads->tasks, id.tid);

	/* Old kernels tell of a fork once for each of their PMUs. */
	if (thread == parent || (thread && thread->state == THREAD_STARTING))
		return NULL;
	if (id.pid == id.tid)
		process_fork(&threads->tasks, id.pid, parent->task.process);
	thread = add_thread(threads, id);
	thread->watch = parent->watch;
	memcpy(thread->name, parent->name, sizeof(thread->name));
	set_state(threads, thread, THREAD_STARTING);
	EMIT(threads->out, thread, PERF_RECORD_FORK,
	     .parent = { parent->task.process->pid, parent->task.tid });
	return thread;
}

void thread_exited(struct threads *threads, struct thread *thread)
{
	if (thread->state == THREAD_GONE)
		return;
	thread_ends(threads->out, thread);
	set_state(threads, thread, THREAD_GONE);
	EMIT(threads->out, thread, PERF_RECORD_EXIT,
	     .parent = { thread->task.process->pid, thread->task.tid });
}

/* A thread that calls exec takes the place of its leader, who has exited; its own id vanishes. */
static void take_over_leader(struct threads *threads, struct thread *leader)
{
	struct thread *thread;

	tasks_for_each(thread, &threads->tasks) {
		if (thread->task.process == leader->task.process && thread->state != THREAD_GONE) {
			leader->watch = thread->watch;
			thread_exited(threads, thread);
		}
	}
	set_state(threads, leader, THREAD_RUNNING);
}

/*
 * Before 3.16 the record does not say that it is an exec. The old mappings then stay until new
 * ones replace them, which is harmless, as no code runs in them any more.
 */
void thread_named(struct threads *threads, struct thread *thread, const char *name, bool exec)
{
	struct process *process = thread->task.process;

	if (thread->task.tid == process->pid) {
		if (thread->state == THREAD_GONE && process->nr_tasks > 1)
			take_over_leader(threads, thread);
		process_renew_layout(&threads->tasks, process);
	}
	if (exec)
		process_exec(&threads->tasks, process);
	snprintf(thread->name, sizeof(thread->name), "%s", name);
	thread->renamed = !threads->hides_execs;
	EMIT(threads->out, thread, PERF_RECORD_COMM, .text = name, .exec = exec);
}
