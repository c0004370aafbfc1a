/* SPDX-License-Identifier: GPL-2.0 */
/* A recording that is under way, and the parts of armstack record that work on it. */
#ifndef RECORD_SESSION_H
#define RECORD_SESSION_H

#include "cmd/record/record.h"
#include "lib/files/keep.h"
#include "lib/perfdata/writer.h"

struct targets {
	struct lookout *lookout; /* NULL unless processes were given by name */
	struct selection *selection; /* NULL unless threads or CPUs were */
	pid_t *late_watches; /* that the source has opened since the start */
	size_t nr_late_watches;
	uint64_t last_alive;
};

struct flight {
	struct window *window; /* NULL in a plain recording */
	struct triggers triggers;
	unsigned int nr_files;
	uint64_t from; /* of the file that is being saved, or else 0 */
	bool has_failed;
};

struct session {
	struct record_options options;
	char **argv;
	const struct source_ops *ops;
	struct source *source;
	struct timeline *timeline;
	struct workload workload;
	struct targets targets;
	struct flight flight;
	struct output output;
	struct perfdata_writer writer;
	struct summary summary;
	struct keeper keeper;
	size_t nr_notices; /* in the file */
	uint64_t start, now;
	uint64_t end; /* no later record counts */
	bool lost_since_end;
	bool is_full; /* the file has taken all the memory that it may */
};

/* records.c: from the source to the timeline, and from there to the file or the flight recorder. */

void open_timeline(struct session *session);

/* Brings the recording up to a time that the source has just collected. */
void drain(struct session *session, uint64_t now);

/* Gets the stacks of waits that are about to be written, although they have not ended. */
void look_at_waits(struct session *session, bool long_only);

/* Of the threads that the source has just begun to watch. */
void meet_running_threads(struct session *session);

/* file.c */

/* Returns the setup, which lasts until the next call. */
const struct perfdata_setup *begin_file(struct session *session, uint64_t time);

/* Writes the notices that are new, and makes the file readable. Returns 0 or an errno. */
int commit_file(struct session *session, bool finished);

/* targets.c */

/* Before the source is opened. Exits if a name matches nothing. */
void find_targets(struct session *session);

/* Adds the processes that have taken one of the names. Returns how soon to call it again. */
uint64_t follow_targets(struct session *session);
void close_unused_watches(struct session *session);
bool targets_have_ended(struct session *session);

/* flight.c */

void flight_start(struct session *session);

/* Saves a numbered file if a trigger is due, or if the user has asked for one. */
void flight_poll(struct session *session, bool is_asked);
void flight_let_go(struct session *session);

/* Saves the last file. Returns 0 or an errno. */
int flight_finish(struct session *session);

#endif
