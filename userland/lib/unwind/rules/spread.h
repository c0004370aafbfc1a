/* SPDX-License-Identifier: MIT */
/* Finds the instructions near a site that have its rule, at far less cost than to analyse each. */
#ifndef UNWIND_SPREAD_H
#define UNWIND_SPREAD_H

#include "lib/unwind/plain/stretch.h"
#include "lib/unwind/rules/sources.h"

#define SPREAD_STRETCHES 32

struct spread {
	uint32_t start; /* of the first stretch, with the Thumb bit */
	uint32_t grown; /* a bit for each stretch in which more is known now */
	uint32_t halfwords[SPREAD_STRETCHES]; /* of those */
};

/* For an exact PC, whose rule is not in the cache's memory. Adds what it finds to that cache. */
void unwind_spread_rule(const struct site *site, const struct rule *rule, struct spread *spread);

#endif
