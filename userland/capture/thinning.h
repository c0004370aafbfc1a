/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Chooses the samples to drop when they come faster than they can be unwound. A full buffer drops
 * whatever comes next, so one busy thread would cost a quiet one nearly all of its samples.
 */
#ifndef CAPTURE_THINNING_H
#define CAPTURE_THINNING_H

#include "lib/events/record.h"
#include "lib/heap/table.h"

struct thinning {
	uint64_t until; /* samples before this time may be dropped */
	uint64_t round_ends;
	struct table shares; /* of each thread in each event, during this round */
	uint32_t random;
};

/* Samples were lost at that time. Nothing is dropped while a buffer is merely full. */
void thinning_begin(struct thinning *thinning, uint64_t time);

static inline bool thinning_applies(const struct thinning *thinning, const struct record *record)
{
	return record->stamp.time < thinning->until;
}

/*
 * Whether to keep a sample, from a buffer of which that much is used. One that is kept takes on the
 * weight of those that its thread has just had dropped.
 */
bool thinning_keeps(struct thinning *thinning, struct record *record, uint32_t used, uint32_t size);

/* A notice, if any sample was lost or dropped. */
void tell_share_kept(uint64_t kept, uint64_t lost);

#endif
