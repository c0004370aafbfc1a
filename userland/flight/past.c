// SPDX-License-Identifier: GPL-2.0
#include "flight/past.h"

#include "lib/heap/names.h"
#include "lib/perfdata/reader.h"

#define SPARE_FILES 256

struct past_thread {
	struct task task;
	char name[16];
};

struct past_file {
	struct perfdata_file_id id;
	bool executable, in_use;
	char path[];
};

struct lasting {
	struct key key;
	struct perf_event_header *header;
	pid_t pid; /* it is needed for as long as this process lives, if it is not 0 */
	uint64_t time; /* or else until the window has passed this */
};

struct past past_new(uint64_t most_lasting)
{
	return (struct past){ tasks_new(NULL), .most_lasting = most_lasting };
}

static struct past_thread *thread_of(struct past *past, const struct perfdata_stamp *stamp)
{
	struct past_thread *thread = task_find(&past->tasks, stamp->tid);

	if (thread && thread->task.process->pid == (pid_t)stamp->pid)
		return thread;
	return task_add(&past->tasks, stamp->pid, stamp->tid, sizeof(*thread));
}

static void apply_mapping(struct past *past, const struct perfdata_record *record)
{
	const struct perfdata_mapping *mapping = &record->mapping;
	struct past_file *file = xmalloc(sizeof(*file) + strlen(mapping->path) + 1);

	*file = (struct past_file){ mapping->id, mapping->executable, false };
	memcpy(file->path, mapping->path, strlen(mapping->path) + 1);
	*APPEND(past->files, past->nr_files) = file;
	process_map(&past->tasks, thread_of(past, &record->stamp)->task.process, mapping, file);
}

static void apply_fork(struct past *past, const struct perfdata_record *record)
{
	const struct past_thread *parent = task_find(&past->tasks, record->parent.tid);
	const struct perfdata_stamp *stamp = &record->stamp;
	struct past_thread *child;

	if (parent && parent->task.tid == (pid_t)stamp->tid)
		return;
	if (parent && stamp->pid == stamp->tid)
		process_fork(&past->tasks, stamp->pid, parent->task.process);
	child = task_add(&past->tasks, stamp->pid, stamp->tid, sizeof(*child));
	if (parent)
		memcpy(child->name, parent->name, sizeof(child->name));
}

void past_apply(struct past *past, const struct perf_event_header *header)
{
	struct perfdata_record record;
	struct past_thread *thread;

	perfdata_decode(NULL, header, 0, &record);
	if (record.type == PERF_RECORD_MMAP2) {
		apply_mapping(past, &record);
	} else if (record.type == PERF_RECORD_FORK) {
		apply_fork(past, &record);
	} else if (record.type == PERF_RECORD_EXIT) {
		task_free(&past->tasks, &thread_of(past, &record.stamp)->task);
	} else {
		thread = thread_of(past, &record.stamp);
		snprintf(thread->name, sizeof(thread->name), "%s", record.text);
		if (record.exec)
			process_exec(&past->tasks, thread->task.process);
	}
}

static struct lasting describe(const struct perfdata_record *record, uint64_t now)
{
	uint64_t type = (uint64_t)record->type << 32;
	uint32_t build;

	switch (record->type) {
	case PERF_RECORD_KSYMBOL:
		return (struct lasting){ { type, record->symbol.start }, .time = UINT64_MAX };
	case PERFDATA_LABEL:
		return (struct lasting){ { type | record->label->pid, record->label->number },
					 .pid = record->label->pid,
					 .time = now };
	case PERFDATA_JIT_FILE:
		return (struct lasting){ { type | record->jit_file->pid,
					   (uint64_t)record->jit_file->kind << 32 |
						   record->jit_file->offset },
					 .pid = record->jit_file->pid,
					 .time = now };
	default:
		memcpy(&build, record->file->id.build_id, sizeof(build));
		return (struct lasting){ { type | record->file->offset,
					   (uint64_t)build << 32 | record->file->id.checksum },
					 .time = now };
	}
}

void past_keep(struct past *past, const struct perfdata_record *record,
	       const struct perf_event_header *header, uint64_t now)
{
	struct lasting described = describe(record, now), *kept;

	if (record->type != PERF_RECORD_KSYMBOL &&
	    past->lasting_size + header->size > past->most_lasting) {
		notice("some code has no names, because they would take too much of --max-size");
		return;
	}
	kept = table_get(&past->lasting, described.key.first, described.key.second, sizeof(*kept));
	past->lasting_size += header->size;
	past->lasting_size -= kept->header ? kept->header->size : 0;
	free(kept->header);
	*kept = described;
	kept->header = xmemdup(header, header->size, header->size);
}

static void sweep_files(struct past *past)
{
	const struct task *task;
	size_t kept = 0;

	tasks_for_each(task, &past->tasks)
		for (size_t i = 0; i < task->process->maps.count; i++)
			((struct past_file *)task->process->maps.sorted[i].object)->in_use = true;
	for (size_t i = 0; i < past->nr_files; i++) {
		struct past_file *file = past->files[i];

		if (file->in_use)
			past->files[kept++] = file;
		else
			free(file);
	}
	for (size_t i = 0; i < kept; i++)
		past->files[i]->in_use = false;
	past->nr_files = kept;
	past->nr_files_in_use = kept;
}

static bool is_needed(struct past *past, const struct lasting *lasting, uint64_t time)
{
	return lasting->time >= time || (lasting->pid && task_find(&past->tasks, lasting->pid));
}

void past_sweep(struct past *past, uint64_t time)
{
	struct table all = past->lasting;
	size_t needed = 0;

	if (past->nr_files > 2 * past->nr_files_in_use + SPARE_FILES)
		sweep_files(past);
	while (needed < all.count && is_needed(past, all.entries[needed], time))
		needed++;
	if (needed == all.count)
		return;
	past->lasting = (struct table){};
	for (size_t i = 0; i < all.count; i++) {
		struct lasting *each = all.entries[i];

		if (is_needed(past, each, time)) {
			*(struct lasting *)table_get(&past->lasting, each->key.first,
						     each->key.second, sizeof(*each)) = *each;
		} else {
			past->lasting_size -= each->header->size;
			free(each->header);
		}
	}
	table_clear(&all);
}

static void write_mappings(const struct process *process, struct perfdata_writer *writer,
			   struct perfdata_stamp stamp)
{
	for (size_t i = 0; i < process->maps.count; i++) {
		const struct map *map = &process->maps.sorted[i];
		const struct past_file *file = map->object;

		perfdata_write(writer,
			       &(struct perfdata_record){
				       PERF_RECORD_MMAP2, .stamp = stamp,
				       .mapping = { map->start, map->end - map->start, map->offset,
						    file->executable, file->path, file->id } });
	}
}

/* A process's first thread comes before its others, even if its id is higher. */
void past_write(struct past *past, struct perfdata_writer *writer, uint64_t time)
{
	const struct past_thread *thread;
	struct table written = {};

	for (int is_leader = 1; is_leader >= 0; is_leader--) {
		tasks_for_each(thread, &past->tasks) {
			const struct process *process = thread->task.process;
			struct perfdata_stamp stamp = { process->pid, thread->task.tid, time,
							.id = 1 };

			if ((stamp.pid == stamp.tid) != is_leader)
				continue;
			if (*thread->name)
				perfdata_write(writer, &(struct perfdata_record){
							       PERF_RECORD_COMM, .stamp = stamp,
							       .text = thread->name });
			if (!table_find(&written, process->pid, 0))
				write_mappings(process, writer, stamp);
			table_get(&written, process->pid, 0, sizeof(struct key));
		}
	}
	table_clear(&written);
	for (size_t i = 0; i < past->lasting.count; i++)
		perfdata_write_bytes(writer, ((struct lasting *)past->lasting.entries[i])->header);
}
