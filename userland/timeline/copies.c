// SPDX-License-Identifier: GPL-2.0
#include "timeline/copies.h"

#define FIRST_DELAY (4 * NSEC_PER_MSEC)
/* Each failure makes the delay four times as long. After this many, only a new mapping is a reason to look. */
#define MOST_FAILURES 5

/* The ELF header is in the mapping itself, or in one of those just before it. */
#define NR_BASES 3

bool may_hold_copy(const struct perfdata_mapping *mapping)
{
	return is_anonymous(mapping) && !strstr(mapping->path, "jit");
}

/* Maps the parts of the memory that are code of the file whose header is at base. */
static bool map_copy(struct threads *threads, struct thread *thread, struct perfdata_mapping memory,
		     uint64_t base)
{
	struct perfdata_mapping code = {};
	struct elf_image *image;
	bool found = false;

	memory.path = ANONYMOUS_PATH;
	memory.offset = memory.start - base;
	image = threads->machine->code(thread->task.process->pid, &memory, 0, threads->out->time);
	if (!image)
		return false;
	elf_for_each_header(segment, image) {
		if (elf_code_in_memory(image, segment, &memory, &code) &&
		    !has_file_at(thread->task.process, code.start)) {
			code.path = image->origin->path;
			thread_mapped_code(threads, thread, code, image);
			found = true;
		}
	}
	return found;
}

static bool search(struct threads *threads, struct thread *thread)
{
	const struct process *process = thread->task.process;
	char *maps = threads->machine->maps(process->pid, thread->task.tid);
	uint64_t inode, bases[NR_BASES] = {};
	struct perfdata_mapping mapping;
	bool found = false;

	for (char *text = maps; proc_next_mapping(&text, &mapping, &inode);) {
		bool anonymous = may_hold_copy(&mapping);

		/* To read a device's memory may have effects. */
		if (anonymous || (!mapping.offset && !starts_with(mapping.path, "/dev/"))) {
			memmove(bases + 1, bases, sizeof(bases) - sizeof(*bases));
			bases[0] = mapping.start;
		}
		if (!anonymous || !mapping.executable || has_file_at(process, mapping.start))
			continue;
		for (size_t i = 0; i < NR_BASES && bases[i]; i++) {
			if (map_copy(threads, thread, mapping, bases[i])) {
				found = true;
				break;
			}
		}
	}
	free(maps);
	return found;
}

bool find_copies(struct threads *threads, struct thread *thread)
{
	struct copy_search *state = &thread->task.process->copies;
	bool found;

	if (!state->is_due || threads->out->time < state->not_before)
		return false;
	found = search(threads, thread);
	state->is_due = state->failures < MOST_FAILURES;
	state->failures = found ? 0 : state->failures + state->is_due;
	state->not_before = threads->out->time + (FIRST_DELAY << 2 * state->failures);
	return found;
}
