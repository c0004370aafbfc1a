/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns a source's records into a recording's: threads, mappings, finished callchains, waits and
 * wakers. It does no I/O. What it must ask of the machine, it asks through its setup.
 */
#ifndef TIMELINE_TIMELINE_H
#define TIMELINE_TIMELINE_H

#include "lib/elf/image.h"
#include "lib/events/record.h"
#include "lib/procfs/kallsyms.h"
#include "lib/procfs/procfs.h"

/* What records leave unsaid. The first three are as in procfs.h. */
struct machine {
	bool (*stat)(pid_t pid, pid_t tid, struct proc_stat *stat);
	char *(*maps)(pid_t pid, pid_t tid);
	bool (*open_file)(pid_t pid, uint32_t fd, struct proc_file *file);
	/* The code of a mapping made at that time, or NULL. The inode is 0 if it is not known. */
	struct elf_image *(*code)(pid_t pid, const struct perfdata_mapping *mapping, uint64_t inode,
				  uint64_t time);
	void (*update_symbols)(struct kallsyms *kallsyms);
	struct waited_file (*waited_file)(pid_t pid, uint32_t fd);
	/* How many bytes could be read, as they are now. */
	size_t (*read_memory)(pid_t pid, uint32_t address, void *bytes, size_t size);
	/* Told of a process that runs Java. False if its samples cannot have their Java frames. */
	bool (*expect_java)(pid_t pid);
	/* Told of a process that has a JIT, with the path of its jitdump file or NULL. */
	void (*expect_jit)(pid_t pid, const char *dump);
};

struct timeline_setup {
	const struct machine *machine;
	struct kallsyms *kallsyms;
	const struct perfdata_event *events;
	uint64_t waits_id; /* of context-switches; 0 if waits are not recorded */
	uint64_t min_wait; /* shorter waits keep their time and reason, and get no stack */
	uint32_t stack_size; /* at which the source cuts a user stack */
	uint32_t cache_size; /* for rules and earlier stacks: a power of two, of 128 KiB or more */
	bool data_mappings; /* whether the recording holds those too */
	bool hides_execs; /* the source gives no user registers during an exec */
	/* Takes the recording's records, in time order. */
	void (*write)(void *context, const struct perfdata_record *record);
	/* Takes what the source should learn, if it walks stacks itself; or NULL. */
	void (*teach)(void *context, const struct unwind_lesson *lesson);
	void *context;
};

struct timeline *timeline_new(const struct timeline_setup *setup);

/* Unless it is 0, command is a process that has yet to exec: records will tell all of it. */
void timeline_start(struct timeline *timeline, uint64_t time, pid_t command);

/* A thread that began before the recording. Returns whether its state is yet to be found. */
bool timeline_meet(struct timeline *timeline, struct thread_id id, pid_t watch);

/* Any thread that turns up after this is not one of those. */
void timeline_met_all(struct timeline *timeline);

void timeline_add(struct timeline *timeline, const struct record *record);

/* No record before this time is to come. */
void timeline_advance(struct timeline *timeline, uint64_t time);

/* The next thread by id that is in a wait whose stack has not come yet, or 0 if there is none. */
pid_t timeline_next_bare_wait(const struct timeline *timeline, pid_t after, bool long_only);

/* Writes long waits as far as they have come, and forgets threads that are long gone. */
void timeline_checkpoint(struct timeline *timeline);

/* Writes each thread's span or wait as if the recording ended now. It can still go on. */
void timeline_finish(struct timeline *timeline);

bool timeline_has_live_threads(const struct timeline *timeline);

/* Its present name, or NULL. */
const char *timeline_thread_name(struct timeline *timeline, pid_t tid);

/* Whether that thread is being recorded, and whether any is through that watch. */
bool timeline_has_thread(struct timeline *timeline, pid_t tid);
bool timeline_uses_watch(const struct timeline *timeline, pid_t watch);

/* How many stacks deeper than the source's copy were completed from the thread's others. */
uint64_t timeline_completed_stacks(const struct timeline *timeline);

/* How many wake-ups have no waker, because it left them to the woken thread's CPU. */
uint64_t timeline_relayed_wakeups(const struct timeline *timeline);

/* Why Java frames are missing, or NULL. */
const char *timeline_java_obstacle(const struct timeline *timeline);

/* Visits each image that a process still maps, perhaps more than once. */
void timeline_visit_code(const struct timeline *timeline, void (*visit)(struct elf_image *image));

#endif
