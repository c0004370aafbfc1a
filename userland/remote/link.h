/* SPDX-License-Identifier: GPL-2.0 */
/* The user's own adb or ssh, as a way to run a command on the device and to put a file there. */
#ifndef REMOTE_LINK_H
#define REMOTE_LINK_H

#include <sys/types.h>

#include "lib/heap/heap.h"

struct remote_options {
	bool by_adb;
	const char *serial; /* or NULL */
	const char *host; /* for ssh, or NULL */
	const char *folder; /* on the device, or NULL */
	const char *module; /* on the host, or NULL */
};

static inline bool is_remote(const struct remote_options *options)
{
	return options->by_adb || options->host;
}

/* Exits, with the cure, unless the options name one device. There is one link in a program. */
void link_open(const struct remote_options *options);

/* Returns all that the command and the link have printed, on the heap. There is no exit status. */
char *link_run(const char *command);
/* Returns NULL, or what was printed about the failure. The path on the device has no quote. */
char *link_send(const char *file, const char *path);

struct link_session {
	pid_t pid;
	int input, output; /* pipes */
	int messages; /* a file */
};

struct link_session link_start(const char *command);
/* Ends it, if it has not ended by itself. Returns the link's own messages, on the heap. */
char *link_end(struct link_session *session);

#endif
