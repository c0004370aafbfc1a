/* SPDX-License-Identifier: GPL-2.0 */
/* The user's part of a sample. This is for use after armstack_enter(). */
#ifndef ARMSTACK_WALK_H
#define ARMSTACK_WALK_H

#include "sample.h"

/*
 * Adds the registers, and at "end" the frames and any miss. The record must have been begun with
 * room for ARMSTACK_USER_SIZE(). epoch is the store's, from before that. Returns the new end, or
 * NULL if the stack was unmapped or moved meanwhile.
 */
void *armstack_walk(struct session *session, const struct sighting *seen, u32 epoch, bool with_java,
		    struct armstack_sample *sample, void *end);

#endif
