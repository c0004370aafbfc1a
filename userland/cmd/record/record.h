/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of armstack record. */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include "capture/source.h"
#include "cmd/remote_options.h"
#include "flight/triggers.h"

/* options.c */

struct flight_options {
	uint64_t last; /* 0 for a plain recording */
	struct trigger_rules triggers;
	unsigned int max_files;
	uint64_t max_size;
};

struct record_options {
	struct source_request request;
	const struct source_ops *source; /* NULL for the best that can meet the request */
	char **command; /* or NULL */
	char **names; /* of processes; those given by number are in the request */
	size_t nr_names;
	bool waits_for_names;
	char **threads; /* numbers or names */
	size_t nr_threads;
	uint64_t cpus; /* a bit for each, or 0 for all */
	struct flight_options flight;
	uint64_t duration; /* or 0 */
	const char *output;
	bool compress;
	int ready_fd; /* or -1 */

	struct remote_options remote;
	bool detaches, fetches;
	char **for_device; /* the words of its own command line, and then NULL */
	size_t nr_for_device;
};

static inline bool is_number(const char *word)
{
	return !word[strspn(word, "0123456789")];
}

/* Exits after --help, and on a mistake. */
void parse_record_options(struct record_options *options, int argc, char **argv);

/* remote.c: records on a device, from the host. Returns the exit status. */
int record_remotely(const struct record_options *options);

/*
 * output.c: the file that a recording goes to. One that is already there is set aside only once
 * the new recording is under way, and replaces FILE.old only once that has ended well.
 */

struct output {
	const char *name; /* as the user gave it */
	int fd;
	bool stream;
	char *path;
	char *unpublished; /* its name until the recording is under way */
	char *earlier; /* where the earlier file is kept, or NULL */
	unsigned int number; /* of the last FILE.N */
	bool in_memory;
	uint64_t next_look; /* the size at which to look at the free memory again */
};

bool output_is_stream(const char *name);
/* Exits if it cannot be written. Until output_publish(), no end leaves a trace of it. */
void output_open(struct output *output, const char *name);
void output_publish(struct output *output);

/* In place of output_open(), for files that are made later, one at a time. It writes nothing. */
void output_prepare(struct output *output, const char *name);

/* Returns 0 or an errno. The file must be published or discarded before the next is made. */
int output_create(struct output *output);
void output_discard(struct output *output);

/* Returns the name, which is the next FILE.N that is not taken; or NULL and errno. */
const char *output_publish_numbered(struct output *output);

/* Whether the file must stop growing, at a size from next_look on. If so, gives a notice. */
bool output_is_full(struct output *output, uint64_t size, const struct memory_budget *memory);

/* Returns the errno given, or else the one from closing. */
int output_close(struct output *output, int error);

/* summary.c: what the user is told during a recording, and after it. */

struct event_totals {
	uint64_t samples;
	uint64_t whole;
};

struct summary {
	const struct source *source;
	const char *source_name;
	struct event_totals totals[MAX_EVENTS];
	uint64_t short_waits; /* which are not among those */
	uint64_t lost;
	bool source_lost; /* the rest are switches on a CPU that was coming or going */
	uint64_t duration;
	/* Known only at the end. */
	uint64_t completed; /* stacks deeper than the dump that a history made whole */
	uint64_t bytes;
};

/* Every record of the file passes through here, so that the totals match it. */
static inline void summary_count(struct summary *summary, const struct perfdata_record *record)
{
	if (record->type == PERF_RECORD_SAMPLE &&
	    record->sample.trailer.stop == PERFDATA_STOP_SHORT_WAIT) {
		summary->short_waits++;
	} else if (record->type == PERF_RECORD_SAMPLE) {
		summary->totals[record->stamp.id - 1].samples++;
		summary->totals[record->stamp.id - 1].whole += !record->sample.trailer.stop;
	} else if (record->type == PERF_RECORD_LOST) {
		summary->lost += record->lost;
	}
}

/* On a terminal only, unless this is set. */
extern bool always_shows_progress;
void show_progress(const struct summary *summary);
void clear_progress(void);

void show_summary(const struct summary *summary, const char *output);

/* workload.c: the command to record. It waits between fork and exec until the source is open. */

struct workload {
	char **argv;
	pid_t pid; /* 0 if there is no command */
	int go, exec_error; /* pipes */
	bool ended;
	int status; /* as a shell would give it */
};

void workload_prepare(struct workload *workload, char **argv);

/* Exits if the command cannot be run. */
void workload_start(struct workload *workload);

bool workload_has_ended(struct workload *workload);

/* Asks a command that outlives the recording to end. */
void workload_stop(struct workload *workload);

#endif
