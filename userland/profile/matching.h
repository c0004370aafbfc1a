/* SPDX-License-Identifier: GPL-2.0 */
/* Which frames and threads of two recordings are the same, though their builds differ. */
#ifndef PROFILE_MATCHING_H
#define PROFILE_MATCHING_H

#include "profile/profile.h"

struct matching {
	struct table files, names, frames;
	const char *old_program, *new_program; /* if the first thread's name has changed */
};

/* Both profiles have been loaded. */
struct matching matching_new(struct profile *before, struct profile *after);
void matching_free(struct matching *matching);

/* Stacks whose frames have the same names give the same stack, which is never empty. */
struct stack *match_stack(struct matching *matching, const struct stack *stack);
const char *match_comm(const struct matching *matching, const char *comm);

#endif
