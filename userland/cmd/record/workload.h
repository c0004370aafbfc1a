/* SPDX-License-Identifier: GPL-2.0 */
/* The command to record. It waits between fork and exec until the events are open. */
#ifndef RECORD_WORKLOAD_H
#define RECORD_WORKLOAD_H

#include <stdbool.h>
#include <sys/types.h>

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
