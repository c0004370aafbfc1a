// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <unistd.h>

#include "import/import.h"
#include "import/stacks.h"
#include "lib/events/events.h"
#include "lib/heap/names.h"
#include "lib/procfs/procfs.h"
#include "symbols/binary.h"

/* armstack's first record comes after the formats of its tracepoints, and no later than this. */
#define LATEST_START (1 << 20)
#define WRITE_BUFFER_SIZE (128 << 10)
#define UNWINDER_SIZE (1056 << 10)

static bool has_update(struct input *input, enum perfdata_kind kind)
{
	const uint64_t start[] = { kind, 1 };
	size_t size = min_u64(input->size, LATEST_START);

	for (size_t at = 0; at < size; at += INPUT_MAX_BYTES - sizeof(start)) {
		size_t length = min_u64(size - at, INPUT_MAX_BYTES);

		if (memmem(input_bytes(input, at, length), length, start, sizeof(start)))
			return true;
	}
	return false;
}

/* One of ours whose first record is damaged must not pass for perf's, which has no checksums. */
bool is_foreign(struct input *input)
{
	return !has_update(input, PERFDATA_START) && !has_update(input, PERFDATA_CHECKSUM);
}

/* Their context switches are counts, and a report must not take them for waits. */
static const char *name_event(const struct perfdata_event *event)
{
	const struct event_type *type = event_type_of(event->type, event->config);

	if (type)
		return type->kind == EVENT_WAITS ? "context-switch-counts" : type->name;
	if (event->name && *event->name && !event_type_named(event->name))
		return name_printf("%.200s", event->name);
	return name_printf("event-%u-%" PRIu64, event->type, event->config);
}

/* Only events with samples, since perf adds one for the mappings. Gives each its new id. */
static void choose_events(const struct foreign_file *file, struct perfdata_setup *setup,
			  uint64_t *ids)
{
	struct perfdata_event *events = NULL;
	struct foreign_record record;

	for (size_t i = 0; i < file->nr_records; i++) {
		if (file->records[i].header->type != PERF_RECORD_SAMPLE)
			continue;
		foreign_decode(file, file->records[i].header, &record);
		ids[record.common.stamp.id - 1] = true;
		setup->time = setup->time ?: file->records[i].time;
	}
	for (size_t i = 0; i < file->nr_events; i++) {
		if (!ids[i] && (i || setup->time))
			continue;
		*APPEND(events, setup->nr_events) = file->events[i].described;
		events[setup->nr_events - 1].name = name_event(&file->events[i].described);
		ids[i] = setup->nr_events;
	}
	setup->events = events;
}

static char *find_kallsyms(const struct foreign_file *file)
{
	const char *const *folders;
	char *text = file->kallsyms;

	for (size_t i = 0, count = get_symfs(&folders); !text && i < count; i++)
		text = read_text("%s/kallsyms", folders[i]);
	return text;
}

static void release_thread(struct task *task)
{
	free(((struct imported_thread *)task)->memory);
}

static struct imported_thread *thread_of(struct importer *importer,
					 const struct perfdata_stamp *stamp)
{
	struct imported_thread *thread = task_find(&importer->tasks, stamp->tid);

	if (thread && thread->task.process->pid == (pid_t)stamp->pid)
		return thread;
	return task_add(&importer->tasks, stamp->pid, stamp->tid, sizeof(*thread));
}

static void identify(const struct foreign_file *file, struct perfdata_mapping *mapping)
{
	for (size_t i = 0; !mapping->id.size && i < file->nr_builds; i++)
		if (!strcmp(file->builds[i].path, mapping->path))
			mapping->id = file->builds[i].id;
}

static void import_record(struct importer *importer, const struct foreign_file *file,
			  struct foreign_record *foreign)
{
	struct perfdata_record *record = &foreign->common;
	const struct perfdata_stamp *stamp = &record->stamp;
	struct tasks *tasks = &importer->tasks;
	struct imported_thread *thread;

	if (record->type == PERF_RECORD_FORK && stamp->pid == stamp->tid &&
	    stamp->pid != record->parent.pid) {
		process_fork(tasks, stamp->pid, process_get(tasks, record->parent.pid));
		task_add(tasks, stamp->pid, stamp->tid, sizeof(*thread));
	}
	thread = thread_of(importer, stamp);
	if (record->type == PERF_RECORD_SAMPLE) {
		import_sample(importer, thread, foreign);
		return;
	}
	if (record->type == PERF_RECORD_MMAP2) {
		identify(file, &record->mapping);
		if (record->mapping.executable)
			process_map(tasks, thread->task.process, &record->mapping,
				    binary_get(&record->mapping));
	} else if (record->type == PERF_RECORD_COMM && record->exec) {
		process_exec(tasks, thread->task.process);
	} else if (record->type == PERF_RECORD_EXIT) {
		release_thread(&thread->task);
		thread->memory = NULL;
		thread->history = NULL;
	}
	perfdata_write(&importer->writer, record);
}

static void note_limits(const struct importer *importer, const struct foreign_file *file)
{
	const char *name = file->input->name;

	if (file->is_cut)
		add_note("%s is cut short or unfinished: it was read as far as it goes", name);
	if (file->malformed)
		add_note("%s is damaged: %zu malformed records were skipped", name,
			 file->malformed);
	if (importer->has_kernel_frames && !importer->kallsyms.count)
		add_note(
			"kernel frames have no names: copy the device's /proc/kallsyms, as root, into a --symfs folder");
}

static int open_temporary(const char *name)
{
	char *path = concat(choose_tmpdir(), "armstack-XXXXXX", NULL);
	int fd = mkstemp(path);

	if (fd < 0)
		err(1, "cannot convert %s in %s (set TMPDIR)", name, choose_tmpdir());
	unlink(path);
	free(path);
	return fd;
}

void import_recording(struct input *input)
{
	struct importer *importer = xcalloc(1, sizeof(*importer));
	struct perfdata_setup setup = { .stream = true };
	const char *name = input->name;
	struct foreign_record record;
	struct foreign_file file;
	uint64_t *ids, time = 0;

	foreign_open(&file, input);
	ids = xcalloc(file.nr_events, sizeof(*ids));
	choose_events(&file, &setup, ids);
	setup.command = name_printf("%.1000s", file.command ?: "another tool");
	importer->tasks = tasks_new(release_thread);
	importer->unwinder = unwind_init(xcalloc(1, UNWINDER_SIZE), UNWINDER_SIZE);
	kallsyms_parse(&importer->kallsyms, find_kallsyms(&file), NULL);
	perfdata_init(&importer->writer, open_temporary(name), xmalloc(WRITE_BUFFER_SIZE),
		      WRITE_BUFFER_SIZE);
	perfdata_begin(&importer->writer, &setup);
	for (size_t i = 0; i < file.nr_records; i++) {
		foreign_decode(&file, file.records[i].header, &record);
		time = max_u64(file.records[i].time, setup.time);
		record.common.stamp.time = time;
		record.common.stamp.id = ids[record.common.stamp.id - 1] ?: 1;
		import_record(importer, &file, &record);
	}
	note_limits(importer, &file);
	if (perfdata_commit(&importer->writer, time, true))
		errx(1, "cannot convert %s in %s: %s", name, choose_tmpdir(),
		     strerror(importer->writer.error));
	input_open(input, name_printf("/proc/self/fd/%d", importer->writer.fd));
	input->name = name;
	free(ids);
}
