/* SPDX-License-Identifier: GPL-2.0 */
/* The lives of the threads being recorded, and their processes' mappings. */
#ifndef TIMELINE_THREADS_H
#define TIMELINE_THREADS_H

#include "timeline/thread.h"
#include "timeline/timeline.h"

struct threads {
	struct tasks tasks; /* of struct thread */
	const struct output *out;
	const struct machine *machine;
	bool data_mappings;
	bool hides_execs;
	uint64_t start;
	bool met_all; /* the threads that were there at the start */
	bool lacks_java; /* a process runs Java, and the source cannot give its frames */
	unsigned int gaps; /* times that forks and mappings may have been missed */
};

/* A thread of which the records will tell everything. */
struct thread *add_thread(struct threads *threads, struct thread_id id);

/* A thread met for the first time began before the recording: the machine says what it is. */
struct thread *meet_thread(struct threads *threads, struct thread_id id);

/* A thread that is not being recorded. It has a name, but no mappings. */
void meet_outsider(struct threads *threads, struct thread_id id);

/* Returns the child, or NULL if the fork has been told of before. */
struct thread *thread_forked(struct threads *threads, struct thread *parent, struct thread_id id);
void thread_exited(struct threads *threads, struct thread *thread);
void thread_named(struct threads *threads, struct thread *thread, const char *name, bool exec);
void thread_mapped(struct threads *threads, struct thread *thread, struct perfdata_mapping mapping,
		   uint64_t inode);

/* The offset is in the image's own file, which may be a member of the one at the path. */
void thread_mapped_code(struct threads *threads, struct thread *thread,
			struct perfdata_mapping mapping, struct elf_image *image);

/*
 * After a cut stack. Reads the mappings again if some may have been missed, or else looks for
 * copied code. Returns whether the stack is worth another try.
 */
bool catch_up_on_mappings(struct threads *threads, struct thread *thread);

#endif
