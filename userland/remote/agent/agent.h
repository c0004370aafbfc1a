/* SPDX-License-Identifier: GPL-2.0 */
/* The helper as a host runs it: it does what protocol.h lets the host ask, and then removes itself. */
#ifndef REMOTE_AGENT_H
#define REMOTE_AGENT_H

#include <sys/types.h>

#include "remote/protocol.h"

/* agent.c */

/* The path is the helper's own, in a folder that recordings may use. Returns the exit status. */
int agent_run(const char *path, bool may_ask_for_root);

/* Does nothing once the link is down. Returns whether it is up. */
bool tell_host(enum message_type type, const void *bytes, size_t size);
/* A line for the user. It frees the text. */
void tell_user(char *text);

/* root.c */

/* Runs this program's agent again as root, if su or sudo allows that. Else it returns. */
void become_root(const char *path);
/* The word after the path, in the agent that su runs; and in its trial, which only prints its user. */
#define AGENT_AS_ROOT "as-root"
#define AGENT_TRIAL "trial"

/* files.c */

/* Answers MESSAGE_GET. */
void send_file(const char *path);

/* Each recording has a folder of its own, which an agent keeps locked while it works on it. */
struct store {
	char *path; /* or NULL */
	int lock;
	unsigned int nr_offered; /* of the numbered files */
};

/* These two tell the user why, if they fail. */
bool store_create(struct store *store, const char *parent);
/* Takes over the oldest that was left, and stops a recorder that was detached in it. */
bool store_adopt(struct store *store, const char *parent);
void store_mark_detached(const struct store *store);
/* Offers the numbered files that are new, and at the end the last file. */
void store_offer(struct store *store, bool at_end);
/* Removes the folder, unless a recording is still in it. */
void store_close(struct store *store);

#endif
