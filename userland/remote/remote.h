/* SPDX-License-Identifier: GPL-2.0 */
/* Runs check or record on a device, from the host. docs/remote.md has the steps. */
#ifndef REMOTE_REMOTE_H
#define REMOTE_REMOTE_H

#include "remote/link.h"
#include "remote/protocol.h"

/*
 * Sends the helper and the module, and starts the job: MESSAGE_CHECK, MESSAGE_RECORD, MESSAGE_DETACH
 * or MESSAGE_FETCH. SIGUSR2 is passed on if saves is set, and Ctrl-C always. Each of these exits,
 * with the cure, if the link fails.
 */
void remote_start(const struct remote_options *options, enum message_type job, char *const *words,
		  bool saves);
/* Shows the job's output until it offers a recording. Returns its path, or NULL once it has ended. */
const char *remote_next_offer(void);
/* Writes a file of the device to the descriptor. Returns NULL, or why that failed. */
const char *remote_get(const char *path, int fd);
void remote_remove(const char *path);
/* Leaves the device clean. Returns the job's exit status. */
int remote_finish(void);

#endif
