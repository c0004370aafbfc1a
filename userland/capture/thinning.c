// SPDX-License-Identifier: GPL-2.0
#include "capture/thinning.h"
#include "lib/heap/names.h"

#define OVERLOAD_LASTS NSEC_PER_SEC
#define ROUND (250 * NSEC_PER_MSEC)
#define ALWAYS_KEPT 16 /* of each thread's samples in a round */

struct share {
	struct key key;
	uint32_t seen;
	uint64_t dropped_weight;
};

void thinning_begin(struct thinning *thinning, uint64_t time)
{
	thinning->until = time + OVERLOAD_LASTS;
}

/* By chance and not by turn, which could fall in step with a loop in the program. */
static uint32_t random_below(struct thinning *thinning, uint32_t limit)
{
	thinning->random = thinning->random * 1664525 + 1013904223;
	return (uint64_t)thinning->random * limit >> 32;
}

/* The chance of a drop rises from none, at half full, to all, at seven eighths. */
bool thinning_keeps(struct thinning *thinning, struct record *record, uint32_t used, uint32_t size)
{
	uint64_t time = record->stamp.time;
	struct share *share;

	if (time >= thinning->round_ends) {
		table_clear(&thinning->shares);
		thinning->round_ends = time + ROUND;
	}
	share = table_get(&thinning->shares, record->stamp.id * 256 + record->type,
			  record->stamp.tid, sizeof(*share));
	if (++share->seen > ALWAYS_KEPT && used > size / 2 + random_below(thinning, size / 8 * 3)) {
		share->dropped_weight += record->sample.period;
		thinning_begin(thinning, time);
		return false;
	}
	record->sample.period += share->dropped_weight;
	share->dropped_weight = 0;
	return true;
}

/* Rounded down, so that no loss reads as 100%. */
void tell_share_kept(uint64_t kept, uint64_t lost)
{
	uint64_t tenths = lost ? kept * 1000 / (kept + lost) : 1000;

	if (lost)
		notice("the recorder fell behind, and kept %.1f%% of the samples", tenths / 10.0);
}
