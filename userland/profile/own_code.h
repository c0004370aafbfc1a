/* SPDX-License-Identifier: GPL-2.0 */
/* Which frame of a stack a programmer wants to be told of: their own, and not the C library's. */
#ifndef PROFILE_OWN_CODE_H
#define PROFILE_OWN_CODE_H

#include "symbols/stacks.h"

/* Both are names. */
struct place_in_code {
	const char
		*function; /* the innermost of the program's own; NULL only if there is no frame */
	const char *call; /* of the C library, that the stack ends in; or NULL */
	bool in_kernel; /* it has no user frames */
};

struct place_in_code place_of(const struct stack *stack);

#endif
