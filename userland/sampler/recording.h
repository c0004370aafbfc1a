/* SPDX-License-Identifier: MIT */
/* The recording in progress, and its file. Signal-safe, but for the two functions marked. */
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

	uint32_t active;
	uint32_t users;
	int fd;
	int error; /* of the first write that failed */
	uint32_t samples, incomplete, lost, missed_threads;

	struct event_spec spec;
	char path[PATH_MAX];
};

extern struct recording recording;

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

/* Not signal-safe. An owner of 0 starts a file; otherwise this joins that process's. */
int recording_open(const char *path, pid_t owner);
void recording_close(void);

#endif
