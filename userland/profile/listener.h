/* SPDX-License-Identifier: GPL-2.0 */
/* What a format does with a recording's samples, intervals and markers, as they are read. */
#ifndef PROFILE_LISTENER_H
#define PROFILE_LISTENER_H

#include "profile/profile.h"

/* Any function may be NULL. What it is given lasts only until it returns. */
struct listener {
	void (*sample)(void *context, struct event *event, const struct sample *sample);
	void (*interval)(void *context, struct thread *thread, const struct interval *interval);
	void (*marker)(void *context, struct thread *thread, const struct marker *marker);
	void *context;
};

/* Fills the arrays of the events and the threads, so its memory grows with the recording. */
extern const struct listener keep_everything;

/*
 * Reads the records, and gives the listener the samples of the selected events that pass the
 * filter. It can be called again: that leaves the same threads and stacks at the same addresses.
 */
void profile_load(struct profile *profile, const struct listener *listener);

#endif
