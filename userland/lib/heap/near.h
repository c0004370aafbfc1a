/* SPDX-License-Identifier: GPL-2.0 */
/* What a user may have meant by a name that matches nothing. */
#ifndef HEAP_NEAR_H
#define HEAP_NEAR_H

#include "lib/heap/names.h"

#define MAX_NEAR_NAMES 5

/* Zeroed but for the wanted name, it is empty. */
struct near_names {
	const char *wanted;
	struct near_name {
		const char *name;
		size_t distance;
	} best[MAX_NEAR_NAMES]; /* the nearest first */
	size_t count;
};

/* Keeps the name if some part of it is the wanted one, give or take a few letters. */
void near_offer(struct near_names *near, const char *name);

/* As in "'one', 'two' or 'three'", or NULL if none was near. */
const char *near_text(const struct near_names *near);

#endif
