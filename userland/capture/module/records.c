// SPDX-License-Identifier: GPL-2.0
#include "capture/module/events.h"
#include "capture/module/records.h"

static void take_miss(const struct armstack_miss *miss, struct source_walk *walk)
{
	static struct unwind_range stacks[ARMSTACK_MAX_PIECES];
	const struct armstack_piece *piece = (const void *)(miss + 1);

	for (uint32_t i = 0; i < miss->nr_pieces; i++) {
		stacks[i] = (struct unwind_range){ piece + 1, piece->start, piece->size };
		piece = (const void *)((const char *)(piece + 1) + piece->size);
	}
	walk->outcome = &miss->outcome;
	walk->epoch = miss->epoch;
	walk->stacks = stacks;
	walk->nr_stacks = miss->nr_pieces;
}

static const struct source_walk *take_walk(const struct armstack_sample *from, const void *frames)
{
	static struct source_walk walk;

	walk.java = from->java;
	walk.java_frames = frames;
	walk.nr_java_frames = from->nr_java_frames;
	walk.frames = (const void *)(walk.java_frames + walk.nr_java_frames);
	walk.nr_frames = from->nr_user_frames;
	walk.verdict = from->verdict;
	walk.skipped = from->record.flags & ARMSTACK_SHORT;
	if (walk.verdict > UNWIND_LIVE_FULL)
		take_miss((const void *)(walk.frames + walk.nr_frames), &walk);
	return &walk;
}

static void take_sample(const struct armstack_sample *from, struct sample *sample)
{
	static uint64_t callchain[1 + ARMSTACK_MAX_KERNEL_FRAMES] = { PERF_CONTEXT_KERNEL };
	const uint32_t *frames = (const void *)(from + 1);
	uint32_t nr = from->nr_kernel_frames;

	for (uint32_t i = 0; i < nr; i++)
		callchain[1 + i] = frames[i];
	sample->callchain = callchain;
	sample->nr = nr ? 1 + nr : 0;
	sample->ip = nr ? frames[0] : from->regs.r[UNWIND_PC];
	sample->address = from->record.value;
	sample->period = 0;
	sample->raw = NULL;
	sample->raw_size = 0;
	if (from->regs.known)
		sample->regs = from->regs;
	else
		sample->regs = (struct unwind_regs){};
	sample->stack = (struct unwind_range){};
	sample->walk = from->regs.known ? take_walk(from, frames + nr) : NULL;
}

static void take_event(const struct armstack_record *from, const struct source *source,
		       struct record *record)
{
	struct sample *sample = &record->sample;

	take_sample((const void *)from, sample);
	record->priority = PERFDATA_PRIORITY((int)((const struct armstack_sample *)from)->duration);
	if (from->type == ARMSTACK_WAIT) {
		record->type = RECORD_WAITED;
		record->runnable = from->flags & ARMSTACK_RUNNABLE;
		record->resumed = from->flags & ARMSTACK_RESUMED;
	} else if (from->type == ARMSTACK_WAKEUP) {
		record->type =
			from->flags & ARMSTACK_OUTSIDER ? RECORD_OUTSIDE_WAKEUP : RECORD_WAKEUP;
		record->in_interrupt = from->flags & ARMSTACK_IN_INTERRUPT;
		record->other.tid = from->value;
	} else {
		record->type = RECORD_SAMPLE;
		sample->period = source->events[record->stamp.id - 1].period;
		if (from->type == ARMSTACK_CLOCK)
			sample->period *= from->value;
		else if (from->type == ARMSTACK_COW || from->type == ARMSTACK_TIMED_FAULT)
			add_raw_fields((const void *)from, sample);
	}
}

static void take_mapping(const struct armstack_mapping *from, struct record *record)
{
	record->type = RECORD_MAPPING;
	record->inode = from->inode;
	record->mapping = (struct perfdata_mapping){
		.start = from->start,
		.size = from->size,
		.offset = from->offset,
		.executable = from->record.flags & ARMSTACK_EXECUTABLE,
		.path = (const char *)(from + 1),
	};
}

/* The names are put together from the right. */
static const char *path_of(const struct armstack_file *from)
{
	static char path[PATH_MAX];
	const char *root = from->is_whole ? proc_mount_point(from->device) : "...";
	char *at = path + sizeof(path) - 1;
	size_t length;

	for (const char *name = from->names; *name; name += strlen(name) + 1) {
		at -= strlen(name);
		memcpy(at, name, strlen(name));
		*--at = '/';
	}
	/* Such as "[eventfd]", which is in no folder. */
	if (!root || strlen(root) > (size_t)(at - path))
		return *at && !strchr(at + 1, '/') ? at + 1 : at;
	length = strcmp(root, "/") ? strlen(root) : 0;
	return memcpy(at - length, root, length);
}

static void take_file(const struct armstack_file *from, struct waited_file *file)
{
	file->object = object_of_file(from->mode, from->record.value);
	if (file->object.type == PERFDATA_OBJECT_PATH)
		file->path = path_of(from);
}

void translate_record(const struct armstack_record *from, const struct source *source,
		      const uint8_t *ids, struct record *record)
{
	record->stamp =
		(struct perfdata_stamp){ from->pid, from->tid, from->time, from->cpu,
					 .id = from->type < ARMSTACK_NR_EVENTS ? ids[from->type] :
										 0 };
	record->watch = WATCH_ALL;
	record->file.object.type = PERFDATA_OBJECT_NONE;
	switch (from->type) {
	case ARMSTACK_SWITCH_OUT:
		record->type = from->flags & ARMSTACK_RUNNABLE ? RECORD_PREEMPTED : RECORD_BLOCKED;
		if (from->flags & ARMSTACK_ON_FILE)
			take_file((const void *)from, &record->file);
		break;
	case ARMSTACK_SWITCH_IN:
		record->type = RECORD_SWITCHED_IN;
		break;
	case ARMSTACK_FORK:
		record->type = RECORD_FORK;
		record->other.pid = from->flags & ARMSTACK_THREAD ? from->pid : from->value;
		record->other.tid = from->value;
		break;
	case ARMSTACK_EXIT:
		record->type = RECORD_EXIT;
		break;
	case ARMSTACK_NAME:
	case ARMSTACK_EXEC:
		record->type = from->type == ARMSTACK_EXEC ? RECORD_EXEC : RECORD_NAME;
		record->other = (struct thread_id){ from->pid, from->tid };
		record->name = ((const struct armstack_name *)from)->name;
		break;
	case ARMSTACK_MAPPING:
		take_mapping((const void *)from, record);
		break;
	case ARMSTACK_LOST:
		/* This is no RECORD_GAP: the module tells of lost mappings again by itself. */
		record->type = RECORD_LOST;
		record->lost = (uint64_t)from->value + !!(from->flags & ARMSTACK_GAP);
		break;
	default:
		take_event(from, source, record);
	}
}
