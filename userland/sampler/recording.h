/* SPDX-License-Identifier: MIT */
/* The recording in progress, and its file. Signal-safe. */
#ifndef SAMPLER_RECORDING_H
#define SAMPLER_RECORDING_H

#include <limits.h>
#include <sys/types.h>

#include "lib/perfdata/writer.h"
#include "sampler/eventspec.h"

struct recording {
	/* These change only while no handler is inside. */
	uint32_t id; /* new with each start and each fork: what the file was told is forgotten */
	pid_t pid;
	pid_t owner; /* the process that finishes the file */
	int signal;
	uint32_t flags;
	uint32_t max_depth;
	bool prompt; /* see self_signals_promptly() */

	bool uses_timers;
	uint32_t tick; /* the step of those, in nanoseconds */

	bool is_sealed; /* see session_seal() */
	uint32_t active;
	uint32_t users;
	int fd;
	int error; /* of the first write that failed */
	uint32_t samples, incomplete, lost, missed_threads;

	struct event_spec spec;
	char path[PATH_MAX];
};

extern struct recording recording;

/* For a new recording, or a new process in one. */
void recording_count_anew(void);

/* A recording that has been entered does not end until it is left. False if there is none. */
bool recording_enter(void);
void recording_leave(void);

/*
 * Whole records go to the file at once, each batch in one appending write(), so threads and
 * processes need no lock, and a crash or an exec() loses nothing.
 */
void recording_writer(struct perfdata_writer *writer, void *buffer, size_t size);
void recording_flush(struct perfdata_writer *writer);

struct perfdata_stamp recording_stamp(pid_t tid);

/* One small record by itself. */
void recording_write(const struct perfdata_record *record);
#define RECORDING_WRITE(...) recording_write(&(struct perfdata_record){ __VA_ARGS__ })

/* A notice, unless *told shows that this recording has it. */
void recording_note_once(uint32_t *told, const char *text);

/* Makes sure that the file is open. Returns the descriptor, or a negative errno. */
int recording_descriptor(void);

#endif
