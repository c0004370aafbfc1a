/* SPDX-License-Identifier: GPL-2.0 */
/* A source of records: the one way from the kernel to the rest of armstack. */
#ifndef CAPTURE_SOURCE_H
#define CAPTURE_SOURCE_H

#include <signal.h>

#include "capture/memory.h"
#include "lib/events/record.h"
#include "lib/procfs/kallsyms.h"

#define MAX_EVENTS 16

/* What to record. A number that the user did not give is 0. */
struct source_request {
	char **events;
	size_t nr_events;
	uint64_t frequency;
	uint64_t period;
	bool all;
	pid_t *pids;
	size_t nr_pids;
	bool no_descendants; /* of those, that are already running */
	pid_t command; /* a process to record from its coming exec, or 0 */
	uint32_t stack_size;
	uint32_t buffer_size; /* for each CPU's samples */
	uint64_t min_wait; /* shorter waits need no stacks */
	bool no_wakers;
	struct memory_budget memory;
};

/* What an open source gives. */
struct source {
	struct perfdata_event events[MAX_EVENTS];
	unsigned int nr_events;
	uint64_t waits_id; /* the index of context-switches plus 1, or 0 */
	bool data_mappings;
	bool hides_execs; /* it gives no user registers during an exec */
	uint32_t stack_size;
	struct kallsyms kallsyms; /* empty if its kernel frames cannot be named */
	/* Of the running processes that were asked for. */
	struct thread_id *threads;
	size_t nr_threads;
	bool has_one_watch; /* WATCH_ALL; otherwise each of those threads is its own */
};

/* Something that a source can give on some kernels. */
struct feature {
	const char *name; /* stable: scripts read it from check --json */
	const char *meaning;
	bool required; /* for the main job: whole stacks of waits */
	const char *fix; /* NULL if it is there, else the patch, option or sysctl that gives it */
};

struct source_ops {
	const char *name; /* as --source takes it */

	/*
	 * NULL if it can give all that is asked, else the reason and the cure, as in "cannot record
	 * cow: insmod armstack.ko". It gives no notice, and does not exit for lack of the source.
	 */
	const char *(*obstacle)(const struct source_request *request);

	/* Tries the feature with that index; false past the last. open() goes by the same answers. */
	bool (*probe)(unsigned int index, struct feature *feature);

	/* For a request that has no obstacle. Gives a notice of what it leaves out; exits on failure. */
	struct source *(*open)(const struct source_request *request);
	void (*start)(struct source *source);

	/* Adds a running thread, and all that it starts, after start(). Returns 0 or an errno. */
	int (*watch)(struct source *source, struct thread_id id);

	/* Closes the watch on that thread. NULL for a source that has one watch. */
	void (*unwatch)(struct source *source, pid_t tid);

	/* Sleeps, with that signal mask, until it is time to collect or the timeout has passed. */
	void (*wait)(struct source *source, uint64_t timeout, const sigset_t *signals);

	/* Takes in the records up to now, and returns that time on their clock. */
	uint64_t (*collect)(struct source *source);

	/* The next of those, in time order. What it points to lasts until the next call. */
	bool (*next)(struct source *source, struct record *record);

	/*
	 * NULL for a source that gives a wait's stack as it begins. Any other gives it as it ends,
	 * and this asks for it now, as a RECORD_WAITED among those still to be collected.
	 */
	void (*look)(struct source *source, pid_t tid);

	/* For a source that walks stacks itself, or NULL. A lesson may wait for the next sleep. */
	void (*teach)(struct source *source, const struct unwind_lesson *lesson);

	/* For such a source too: its samples of this process are to have their Java frames. */
	void (*expect_java)(struct source *source, pid_t pid);
	/* As proc_read_memory(), which serves if this is NULL. */
	size_t (*read_memory)(struct source *source, pid_t pid, uint32_t address, void *bytes,
			      size_t size);
	void (*stop)(struct source *source);

	/* Once all records have been taken: leaves the losses not yet told of to be collected. */
	void (*tell_losses)(struct source *source);
};

/* armstack.ko, on a kernel as it was shipped. */
extern const struct source_ops module_source;
/* perf_event_open(2), with the patches on an old kernel. */
extern const struct source_ops perf_source;

#endif
